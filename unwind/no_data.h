// unwind/no_data.h: steps through frames whose code has no unwind data (RULE_NO_DATA).
#pragma once

#include "unwind/rules.h"
#include "unwind/target.h"

// What the frame pointer says of a frame's caller.
enum chain_link {
	LINK_DIRECT, // It leads to the caller.
	LINK_SKIPS, // It is still the caller's own, and leads past it.
	LINK_BROKEN, // The register is used for something else.
};

enum step no_data_step(const struct unwind_target *target, const struct rule *rule, bool is_return,
		       struct registers *registers);
// Gives the registers as they will be after the indirect jump that the rule ends at, if it does.
bool no_data_take_jump(const struct unwind_target *target, const struct rule *rule,
		       const struct registers *registers, struct registers *out);
// Whether a derived rule finds this return address, which need not follow a call.
bool no_data_returns_to(const struct unwind_target *target, const struct rule *rule,
			const struct registers *registers, uint64_t return_address);
bool no_data_is_root(const struct arch *arch, const struct rule *rule,
		     const struct registers *registers);
enum chain_link no_data_link(const struct unwind_target *target, const struct rule *rule,
			     uint64_t address, bool is_return);
