// os/run_delay.h: estimates how long a run's threads were ready to run but had no CPU, which tells
// a program that was starved from one that waited.
//
// The kernel keeps that time for each thread, and forgets it when the thread ends. So the threads
// are read now and then, and what they did unseen is taken to have been delayed in proportion.
#pragma once

#include "base/intern.h"
#include "format/rows.h"
#include "os/target.h"

struct thread_delay {
	pid_t key;
	uint64_t ran, delayed;
};

// All zeros to begin with.
struct run_delay {
	INTERN(struct thread_delay) threads; // As of the last reading.
	uint64_t ran, delayed; // Summed over the threads.
};

// Reads these processes and their descendants, up to a few dozen threads.
void run_delay_read(struct run_delay *delay, const pid_t *processes, size_t count);
// Leaves out all that was read so far.
void run_delay_restart(struct run_delay *delay);
// Adds the estimate to *end, if that has the run's CPU time and a thread was seen to run.
void run_delay_estimate(const struct run_delay *delay, struct trace_end *end);
void run_delay_deinit(struct run_delay *delay);
