// compare/recorded_run.h: records one run of one side of a comparison. It is made in a child
// process, so that two can go on at once.
#pragma once

#include <pthread.h>
#include <sched.h>

#include "record/settings.h"

// What a whole run took. An unknown figure is NAN.
struct run_usage {
	double elapsed, cpu_time; // In nanoseconds.
	double peak_memory; // In bytes, of the largest process.
	double page_faults, preemptions, instructions;
};

enum {
	RUN_MESSAGE_SIZE = 1024
};

// It must be in memory that the child shares with its parent.
struct recorded_run {
	// The parent sets these.
	struct record_settings settings;
	const cpu_set_t *cpus; // For the command; or NULL.
	pthread_barrier_t *start; // Shared with the run that goes on at the same time; or NULL.
	bool starts_first;

	// The child sets these.
	struct run_usage usage;
	int status; // The command's.
	char error[RUN_MESSAGE_SIZE], warning[RUN_MESSAGE_SIZE]; // The recorder's first of each.
};

// For children_start; the context is the run. Returns 0 only if the command succeeded and was
// recorded.
int recorded_run_make(void *context);
