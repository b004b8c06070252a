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
	RULE_NO_DATA,
	RULE_ROOT,
};

// The reason to check the caller that a rule leads to: it may be real, but another frame's.
enum caller_check {
	CALLER_CHECK_NONE,
	CALLER_CHECK_BORROWED_FRAME, // Nameless code may run in a frame that it did not make.
	CALLER_CHECK_OVERWRITTEN, // An exception is delivered by changing the return address.
};

enum {
	SLOT_UNCHANGED = INT32_MIN
};

// Rules are compared as bytes, so there must be no padding.
struct rule {
	uint8_t kind;
	bool is_signal_frame; // Its caller was interrupted, and made no call.
	bool was_called; // For a return address: a call comes before it.
	bool is_synthetic_return; // It is a function's start, as at the base of a coroutine.
	bool is_past_end; // The address follows its function, which ends in a system call.
	uint8_t caller_check; // An enum caller_check.

	uint8_t shape; // RULE_NO_DATA: an enum frame_shape.
	uint8_t cfa_register; // RULE_OFFSETS
	int32_t cfa_offset, unused;
	int32_t slots[MAX_PRESERVED]; // From the CFA, in the order of arch.preserved.
	Dwarf_Frame *frame; // RULE_EXPRESSIONS
};

struct rules;

struct rules *rules_create(struct binary *binary, const struct arch *arch); // Borrows both.
void rules_destroy(struct rules *rules);
const struct elf_file *rules_file(const struct rules *rules);

// By ELF address. Lends the rule until the next call.
const struct rule *rules_find(struct rules *rules, uint64_t address, bool is_return);
// Whether the call before a return address proves that it is not the caller of the frame.
bool rules_reject_caller(struct rules *rules, uint64_t return_address,
			 enum caller_check caller_check);
