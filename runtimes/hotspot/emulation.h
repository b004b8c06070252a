// runtimes/hotspot/emulation.h: runs a few instructions ahead of a sample, on a copy of its
// registers, until a frame that is half built or half removed is whole or gone.
//
// It follows one path, and only the values that matter to frames. Any path will do, since they all
// treat the frame alike.
#pragma once

#include "runtimes/hotspot/walk.h"
#include "unwind/analysis/instruction.h"

enum {
	MAX_EMULATED_STORES = 64,
	MAX_EMULATED_BRANCHES = 16,
};

struct emulation {
	const struct jvm *jvm;
	const struct unwind_target *target;
	struct memory_range code;
	struct registers registers;
	bool is_sp_rough; // It has been aligned, by an amount that is not known.
	bool knows_exit; // After leaving the code, pc is where it went.

	unsigned store_count, branch_count;
	struct emulated_store {
		uint64_t address, value;
		bool is_known;
	} stores[MAX_EMULATED_STORES];
	uint64_t branches[MAX_EMULATED_BRANCHES]; // The latest that were not taken.
};

void emulation_start(struct emulation *run, const struct jvm *jvm,
		     const struct unwind_target *target, struct memory_range code,
		     const struct registers *registers);

// Runs one instruction. A call is passed over. The result is FLOW_NEXT, FLOW_CALL, FLOW_STOP, or a
// way out of the code: FLOW_RETURN, FLOW_JUMP or FLOW_INDIRECT_JUMP.
enum flow emulation_step(struct emulation *run);
// Until one of the last four. FLOW_STOP if that takes too long.
enum flow emulation_run(struct emulation *run);

// Reads the stack as the instructions have left it.
bool emulation_load(const struct emulation *run, uint64_t address, uint64_t *out);

// Each gives the caller's registers: once the code has returned, has jumped to the caller's handler
// of an exception, or has jumped to another function.
enum step emulation_returned(const struct emulation *run, struct registers *caller);
enum step emulation_threw(const struct emulation *run, struct registers *caller);
enum step emulation_tail_called(const struct emulation *run, struct registers *caller);
// The same from a whole frame that ends at that address.
enum step emulation_step_to_top(const struct emulation *run, uint64_t top,
				struct registers *caller);

// FLOW_STOP outside the code.
struct instruction instruction_at(const struct jvm *jvm, struct memory_range code, uint64_t address,
				  enum decode_detail detail);
