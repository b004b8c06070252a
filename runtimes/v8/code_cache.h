// runtimes/v8/code_cache.h: finds the code that a frame ran at the time of a sample, in a heap that
// can be read only later.
#pragma once

#include "runtimes/v8/code.h"

// What a sample shows of a frame. Each value is 0 if the frame does not have it yet.
struct v8_frame {
	uint64_t time;
	uint64_t closure;
	uint64_t bytecode; // In optimized code, its slot holds something else.
};

struct cached_code {
	uint64_t key; // The code's start.
	struct v8_code *code;
	uint64_t since, until; // It is known to have been there in this time.
	uint64_t gone_at; // When it was found to be gone, or 0.
	uint64_t closure; // The last one that ran it.
};

struct failed_read {
	uint64_t key; // An address in machine code, or the last one of a region.
	uint64_t until; // It is not tried again for samples up to this time.
};

// The owner sets up `functions`. The rest starts as zero.
struct v8_code_cache {
	struct v8_functions functions;
	INTERN(struct cached_code) bytecode;
	VECTOR(struct cached_code) machine_code; // In order of address.
	INTERN(struct failed_read) failures;
	size_t size; // Of the code, in bytes.
};

void v8_code_cache_clear(struct v8_code_cache *cache); // It can be used again.
// Clears it if it has grown large, which frees any code that the functions below have lent.
void v8_code_cache_trim(struct v8_code_cache *cache);

// For a sample in which the program calls gc().
void v8_code_cache_note_collection(struct v8_code_cache *cache, uint64_t time);

// Samples must come in order of time. Each lends the code until the next call to the same function,
// or gives NULL if it cannot be proven.
const struct v8_code *v8_find_bytecode(struct v8_code_cache *cache, struct v8_frame frame);
const struct v8_code *v8_find_machine_code(struct v8_code_cache *cache, struct v8_frame frame,
					   uint64_t address);
// The code that was last seen at the address, with no proof.
const struct v8_code *v8_last_machine_code(struct v8_code_cache *cache, uint64_t time,
					   uint64_t address);
