// unwind/analysis/listing.h: the instructions of a file, or of a process's generated code, decoded
// as they are asked for. Whoever follows them spends from one budget, which bounds the work.
#pragma once

#include "base/intern.h"
#include "symbolize/binary.h"
#include "unwind/analysis/instruction.h"
#include "unwind/target.h"

struct listed_instruction {
	uint64_t key; // Its address.
	struct instruction instruction;
};

// The owner sets the first four. The rest starts as zero.
struct listing {
	const struct arch *arch;
	struct binary *binary; // NULL for generated code.
	memory_reader *read;
	void *context;

	void *decoder;
	bool has_tried_decoder;
	INTERN(struct listed_instruction) decoded;
	size_t budget; // The number of instructions that may still be asked for.
};

// Comes before each piece of work. False if the decoder's library is not installed.
bool listing_begin(struct listing *listing, size_t budget);
void listing_deinit(struct listing *listing);

// Once the budget is spent, every instruction is a FLOW_STOP.
struct instruction listing_at(struct listing *listing, uint64_t address);
uint64_t listing_skip_padding(struct listing *listing, uint64_t address);
// Where the call that ends at the address goes, or 0 if it is not a direct one.
uint64_t listing_callee_before(struct listing *listing, uint64_t return_address);
