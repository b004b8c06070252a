// unwind/rules.h: how to find the caller from each address of one binary. libdw is asked
// once per address, and its answer is reduced to a small rule. One thread at a time.
#pragma once

#include <elfutils/libdw.h>

#include "symbolize/binary.h"
#include "unwind/arch.h"

enum rule_kind {
	RULE_OFFSETS, // The CFA is a register plus a constant, and saved registers lie around it.
	RULE_EXPRESSIONS, // Anything else that the unwind data says.
	RULE_SIGRETURN, // The kernel's signal frame, where no unwind data describes it.
	RULE_GO_SWITCH, // Offsets from an sp that Go's runtime may have left (unwind/go_switch.h).
	RULE_NO_DATA, // The instructions have to tell (unwind/no_data.h).
	RULE_ROOT,
};

enum no_data_kind {
	NO_DATA_IN_FILE,
	NO_DATA_AFTER_CLONE, // In a file too. The child, whose result is 0, has a new, empty stack.
	NO_DATA_GENERATED,
	NO_DATA_FALSE_LINK, // Generated too, and its frame pointer is known to lead past a caller.
};

// The reason to check the caller that a rule leads to: it may be real, but another frame's.
enum caller_check {
	CALLER_CHECK_NONE,
	CALLER_CHECK_OVERWRITTEN, // An exception is delivered by changing the return address.
	CALLER_CHECK_GO_SWITCH, // The function may already have moved sp to another stack.
};

enum {
	SLOT_UNCHANGED = INT32_MIN
};

// Rules are compared as bytes, so there must be no padding.
struct rule {
	uint8_t kind;
	bool is_signal_frame; // Its caller was interrupted, and made no call.
	bool was_called; // For a return address: a call comes before it.
	bool is_synthetic_return; // No call pushed it: it was put at the base of a fiber's stack.
	bool is_past_end; // The address follows its function, which ends in a system call.
	uint8_t caller_check; // An enum caller_check.

	uint8_t no_data; // RULE_NO_DATA: an enum no_data_kind.
	uint8_t cfa_register; // RULE_OFFSETS
	uint8_t go_role; // An enum go_role.
	bool has_frame_record; // The frame pointer points at it, though the CFA is found from sp.
	bool may_end_fiber; // It is a root, if its caller's stack was not copied.
	uint8_t unused;
	int32_t cfa_offset;
	int32_t slots[MAX_PRESERVED]; // From the CFA, in the order of arch.preserved.
	Dwarf_Frame *frame; // RULE_EXPRESSIONS
	const struct derived_rule *derived; // RULE_NO_DATA in a file; NULL if none was found.
};

struct rules;

struct rules *rules_create(struct binary *binary, const struct arch *arch); // Borrows both.
void rules_destroy(struct rules *rules);
const struct elf_file *rules_file(const struct rules *rules);

// By ELF address. Lends the rule until the next call.
const struct rule *rules_find(struct rules *rules, uint64_t address, bool is_return);
// The same from the instructions alone, whatever the unwind data says. NULL if they do not tell.
const struct rule *rules_analyze(struct rules *rules, uint64_t address, bool is_return);
// How far above sp the frame pointer is, by the instructions. False if they do not tell.
bool rules_find_frame_pointer(struct rules *rules, uint64_t address, bool is_return, int32_t *out);
// The extent of a function that has neither a symbol nor unwind data.
bool rules_find_function(struct rules *rules, uint64_t address, struct function *out);

// False if the call before a return address cannot lead to the address, which is 0 for other code.
bool rules_call_may_reach(struct rules *rules, uint64_t return_address, uint64_t address);
// Whether the call before a return address proves that it is not the caller of the frame.
bool rules_reject_caller(struct rules *rules, uint64_t return_address,
			 enum caller_check caller_check);
