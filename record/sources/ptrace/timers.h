// record/sources/ptrace/timers.h: gives each thread a timer on its own CPU clock.
//
// The kernel raises its signal on the thread's way back to user space, so it interrupts nothing,
// and a sleeping thread costs nothing. The clock is the one that advances a tick at a time.
#pragma once

#include <signal.h>

#include "os/procfs.h"
#include "preload/region.h"
#include "record/sources/ptrace/stops.h"
#include "record/sources/ptrace/tracees.h"

struct timers {
	struct stops *stops;
	struct tracees *tracees;
	uint32_t own_filters;
	uint32_t phase, new_threads;
};

void timers_init(struct timers *timers, struct stops *stops, struct tracees *tracees);

// A seccomp filter of its own might kill the program for a system call that we inject.
bool timers_is_filtered(const struct timers *timers, const struct process_status *status);
// Whether the thread could be given a timer now. If not, it warns.
bool timers_are_possible(struct timers *timers, struct tracee *tracee,
			 struct process_status *status);

// Making and deleting a timer takes six stops, far more than a brief thread's own work. So while a
// process starts only such threads, most get none, and the others' samples stand for them.
void timers_on_new_thread(struct timers *timers, struct tracee *tracee);
void timers_on_thread_end(const struct tracee *tracee, uint64_t cpu_time);

// Both need the thread stopped, with no signal to deliver. It may be overtaken meanwhile.
void timers_set(struct timers *timers, struct tracee *tracee, uint64_t interval);
void timers_delete_all(struct timers *timers, struct tracee *tracee); // Those of its process.

// Also true for a timer that was left by a tracer that was killed.
bool timers_raised(const siginfo_t *signal);

bool timers_are_blocked(const struct tracee *tracee);
void timers_unblock(const struct tracee *tracee); // It must be stopped.
