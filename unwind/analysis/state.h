// unwind/analysis/state.h: the registers and the stack part of the way along one path through code.
//
// It relies on what all working code does: a callee keeps sp and whichever registers its caller
// goes on to use, and nothing overwrites a saved register through some other pointer.
#pragma once

#include "unwind/analysis/instruction.h"
#include "unwind/analysis/value.h"

enum {
	MAX_STORES = 40
};

struct store {
	struct value address, value;
};

struct state {
	const struct arch *arch;
	struct value registers[MAX_REGISTERS];
	// The last subtraction of a register from sp, which a later addition may undo.
	struct value difference, minuend, subtrahend;
	uint32_t compared_count; // One more than the constant of the last comparison, or 0.
	uint32_t table_count; // The same, once a branch has made it the bound of an index.
	bool has_replaced_fp; // Its first value, and not by a load, as an epilogue does.
	uint32_t store_count;
	struct store stores[MAX_STORES];
};

void state_init(struct state *state, const struct arch *arch);
void state_apply(struct state *state, const struct instruction *instruction, uint64_t address);
// For the call that ends at the address.
void state_pass_call(struct state *state, uint64_t return_address);

struct value state_load(const struct state *state, struct value address);
// The first store that still holds the value, or NULL.
const struct store *state_find_saved(const struct state *state, struct value value);
