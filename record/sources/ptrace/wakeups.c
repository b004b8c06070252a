#include "record/sources/ptrace/wakeups.h"

#include <unistd.h>

#include "base/clock.h"
#include "record/sources/ptrace/call_rest.h"
#include "record/sources/ptrace/signals.h"
#include "record/sources/ptrace/unfinished.h"

#define WAIT_FOR_WOKEN_THREAD (4 * NS_PER_MS)
#define TIME_TO_LEAVE_STOP (100 * NS_PER_US)

static bool may_be_another_woken(const struct tracee *tracee)
{
	return tracee->process->thread_count > 1 && !tracee->was_blocked && !tracee->unfinished;
}

void wakeups_leave_signal(const struct tracee *tracee)
{
	uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + WAIT_FOR_WOKEN_THREAD;

	while (may_be_another_woken(tracee) && ignored_signal_is_pending(tracee->key) &&
	       clock_ns(CLOCK_MONOTONIC) < deadline)
		usleep(1);
}

bool wakeups_may_have_taken_signal(struct tracees *tracees, const struct tracee *tracee)
{
	return may_be_another_woken(tracee) &&
	       tracees_cpu_time(tracees, tracee) < tracee->account.cpu_time + TIME_TO_LEAVE_STOP;
}

// It may have blocked since the latest poll, so its last known call stands for the current one.
void wakeups_catch_woken(struct tracees *tracees, const struct traced_process *process)
{
	vector_each (tracee, &tracees->threads) {
		long number = tracee->polled.call.call.number;

		if (tracee->process != process || !tracee->polled.call.pc || tracee->unfinished ||
		    call_is_safe_to_interrupt(number))
			continue;
		if (tracee->polled.is_blocked && tracees_slices_since_poll(tracees, tracee))
			unfinished_warn_of_cut(tracees, tracee, number);
		else if (strcmp(tracees_read(tracees, tracee, THREAD_CALL), "running") == 0)
			tracee_interrupt(tracee);
	}
}
