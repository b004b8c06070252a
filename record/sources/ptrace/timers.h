// record/sources/ptrace/timers.h: gives each thread a timer on its own CPU clock.
//
// The kernel raises its signal on the thread's way back to user space, so it interrupts nothing,
// and a sleeping thread costs nothing. The clock is the one that advances a tick at a time, so
// a signal's overrun says how many ticks found the thread running.
#pragma once

#include <signal.h>

#include "record/sources/ptrace/stops.h"
#include "record/sources/ptrace/tracees.h"

// glibc and musl reserve this signal. So a program cannot block it, wait for it or handle it
// through them, and its own signals never merge with it. If the tracer dies, the signal is
// harmless: either we have set it to be ignored, or the C library's handler ignores it.
enum {
	TIMER_SIGNAL = 33
};

enum {
	OWN_TICK_CLOCK = -4, // The kernel's clock id for this thread's user and system ticks.
};

struct timers {
	struct stops *stops;
	const struct tracees *tracees;
	const struct diagnostics *diagnostics;
	uint64_t call_offset; // Of a system call instruction in the vDSO.
	uint32_t own_filters;
	bool has_warned;
};

MUST_USE struct error *timers_init(struct timers *timers, struct stops *stops,
				   const struct tracees *tracees,
				   const struct diagnostics *diagnostics);

// Both need the thread stopped, with no signal to deliver. They return false if the thread reported
// another event meanwhile, and so must not be resumed by the caller.
bool timers_set(struct timers *timers, struct tracee *tracee, uint64_t interval);
bool timers_delete_all(struct timers *timers, struct tracee *tracee); // Those of its process.

bool timers_raised(const siginfo_t *signal);
// The CPU time that such a signal stands for; 0 if its timer was left by a tracer that was killed.
uint64_t timers_period_of(const struct tracee *tracee, const siginfo_t *signal);

bool timers_are_blocked(const struct tracee *tracee);
void timers_unblock(const struct tracee *tracee); // It must be stopped.
