// record/sources/ptrace/weights.h: how much CPU time each of a thread's samples stands for.
//
// Counting ticks would be unbiased if threads ran at random times. But on a busy machine a thread
// tends to start just after a tick, and may yield before the next. So a sample's weight is the
// thread's exact CPU time since its last one. A short thread or process may get too much that way,
// or no sample at all. The difference is kept as a balance for its program, and corrects the first
// samples of later threads that run the same program.
#pragma once

#include "base/guard.h"

// Begins with `cpu_time` at the thread's time so far, and the rest zero.
struct thread_account {
	uint64_t cpu_time; // Exact, at its last sample.
	uint64_t used, credited; // CPU time up to there, and what its samples stand for.
};

// All zeros to begin with.
struct program_balance {
	int64_t owed; // CPU time of its ended short threads, minus their samples' weights.
	uint64_t total; // The CPU time alone.
};

// `period` is the usual CPU time between two samples.
uint64_t weigh_sample(struct thread_account *thread, struct program_balance *balance,
		      uint64_t cpu_time, uint64_t period);
// For a thread that has ended. Returns the CPU time that no sample covers, which has no stack.
uint64_t weigh_end(const struct thread_account *thread, struct program_balance *balance,
		   uint64_t cpu_time, uint64_t period);
