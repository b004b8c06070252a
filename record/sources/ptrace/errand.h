// record/sources/ptrace/errand.h: has a stopped thread make system calls for us, and then restores
// it.
#pragma once

#include "record/sources/ptrace/context.h"
#include "record/sources/ptrace/stops.h"

enum {
	ERRAND_MEMORY = 96
};

struct errand {
	struct stops *stops;
	pid_t tid;
	uint64_t instruction;
	uint64_t memory; // The address of ERRAND_MEMORY borrowed bytes of its stack.
	bool was_overtaken; // By another stop, which is now in the backlog. No more calls are made.

	struct thread_context saved;
	uint64_t saved_mask;
	uint8_t saved_memory[ERRAND_MEMORY];
};

// `instruction` is the address of a system call instruction. Needs errand_end only if it succeeds.
bool errand_begin(struct errand *errand, struct stops *stops, pid_t tid, uint64_t instruction);
void errand_end(struct errand *errand);

// Copies `size` bytes to the errand's memory before the call, and back after it.
// Returns the kernel's result, which is a negative errno on failure.
long errand_call(struct errand *errand, long number, const uint64_t arguments[CALL_ARGUMENTS],
		 void *data, size_t size);
