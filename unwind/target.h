// unwind/target.h: what the unwinder can learn of a sampled thread: its stack, and its code.
#pragma once

#include <string.h>

#include "unwind/arch.h"

struct generated_rules;
struct rule;
struct rules;

// Copies memory and returns how much it could.
typedef size_t memory_reader(void *context, uint64_t address, void *out, size_t size);

// What is mapped at an address.
struct code {
	struct rules *rules; // For code with an ELF image; NULL if that could not be read.
	uint64_t bias; // Its address in the process, less its address in the image.
	bool is_generated; // By a JIT.
	const struct rule *rule; // For generated code of a known kind, or NULL.
	uint64_t function_start; // For generated code; 0 if not known.
};

// A copy of some of a process's memory.
struct memory_range {
	uint64_t start;
	struct bytes bytes;
};

// How an attempt to go from a frame to its caller ended.
enum step {
	STEP_DONE,
	STEP_DONE_TO_ENTRY, // The caller will go on at an address that follows no call.
	STEP_OUT_OF_STACK, // What it needed was not in the copy.
	STEP_FAILED,
	STEP_UNSUPPORTED, // It is left to the next way of stepping.
};

struct unwind_target {
	const struct arch *arch;
	uint64_t stack_start;
	struct bytes stack; // As it was at the sample.
	const struct memory_range *ranges; // Copied at the same instant, from other addresses.
	size_t range_count;

	void *context;
	// False unless the address is in executable memory.
	bool (*find_code)(void *context, uint64_t address, struct code *out);
	// Replaces the registers of a frame that a language runtime knows. May be NULL.
	enum step (*step_in_runtime)(void *context, bool is_return, struct registers *registers);
	memory_reader *read_generated_code; // May be NULL.
	struct generated_rules *generated_rules; // The same. It outlives the sample.
	uint32_t process; // Tells apart the processes that share those rules.
};

static inline bool memory_range_read_word(struct memory_range range, uint64_t address,
					  uint64_t *out)
{
	uint64_t at = address - range.start;

	if (at >= range.bytes.size || range.bytes.size - at < sizeof(*out))
		return false;
	memcpy(out, range.bytes.data + at, sizeof(*out));
	return true;
}

bool target_read_distant_word(const struct unwind_target *target, uint64_t address, uint64_t *out);

// Reads a word of the stack. False if it was not copied.
static inline bool target_read_word(const struct unwind_target *target, uint64_t address,
				    uint64_t *out)
{
	return memory_range_read_word((struct memory_range){ target->stack_start, target->stack },
				      address, out) ||
	       target_read_distant_word(target, address, out);
}
