// unwind/analysis/derived_rule.h: a rule that was worked out from instructions.
#pragma once

#include "unwind/analysis/state.h"

// The caller's registers in terms of the frame's own. It is compared as bytes.
struct derived_rule {
	struct value return_address;
	struct value second_opinion; // The return address again, as another path has it.
	struct value sp;
	struct value preserved[MAX_PRESERVED - 1]; // As in arch.preserved, less the return address.
	uint64_t unchanged; // A bit for each register. Assembly may keep more than the ABI asks.
	bool lacks_frame_pointer; // For sure: fp does not point at this frame's record, or not yet.
	// It leads only as far as a jump through a register: `return_address` is the jump's target.
	bool ends_at_jump;
	uint8_t unused[6];
};

// From the state at a return, on a path that began in the frame.
struct derived_rule derived_rule_at_return(const struct arch *arch, const struct state *state,
					   struct value return_address);
// From the state in the frame, on a path that began at the function's start.
struct derived_rule derived_rule_since_start(const struct arch *arch, const struct state *state);

// In terms of sp, from the same state. Unknown unless the frame has one, at a fixed distance.
struct value derived_frame_pointer(const struct arch *arch, const struct state *state);

// Keeps what both paths say. False if they contradict each other.
bool derived_rule_merge(struct derived_rule *rule, const struct derived_rule *other);

// Whether it is the rule of a function's first instruction.
bool derived_rule_is_at_entry(const struct arch *arch, const struct derived_rule *rule);
