#include "record/sources/ptrace/timers.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "record/sources/ptrace/remote_syscall.h"

#define GOLDEN_RATIO UINT32_C(0x9e3779b9)
#define BRIEF_THREAD (300 * NS_PER_US)
#define SHARE_WITH_TIMERS 0.25

enum {
	TIMER_MARK = 0x68777072,
	MIN_BRIEF_THREADS = 16,
	// A timer counts as a pending signal. No more is made once that part of the limit is used.
	SIGNAL_LIMIT_DIVISOR = 4
};

// What the largest of the calls needs in the thread's memory.
struct creation {
	struct sigevent event;
	int id;
};

// From 0 to 1, evenly spread, and with no period that a program might share.
static double next_fraction(uint32_t *state)
{
	*state += GOLDEN_RATIO;
	return *state / (double)UINT32_MAX;
}

void timers_init(struct timers *timers, struct stops *stops, struct tracees *tracees)
{
	struct process_status own = { 0 };

	procfs_read_status(getpid(), &own);
	*timers = (struct timers){ stops, tracees, .own_filters = own.seccomp_filters };
}

void timers_on_new_thread(struct timers *timers, struct tracee *tracee)
{
	tracee->is_timer_deferred = tracee->process->brief_threads >= MIN_BRIEF_THREADS &&
				    next_fraction(&timers->new_threads) > SHARE_WITH_TIMERS;
}

void timers_on_thread_end(const struct tracee *tracee, uint64_t cpu_time)
{
	struct traced_process *process = tracee->process;

	process->brief_threads = cpu_time < BRIEF_THREAD ? process->brief_threads + 1 : 0;
}

// A timer that it already has runs on as it is.
static void give_up(struct timers *timers, struct tracee *tracee, const char *reason)
{
	if (!tracee->interval)
		tracees_warn(timers->tracees, WARN_NO_TIMER,
			     "thread %d is not sampled, and others may be skipped too: %s; the "
			     "perf sampler has no such limit, and works under sudo",
			     tracee->key, reason);
	tracee->cannot_have_timer = true;
}

bool timers_is_filtered(const struct timers *timers, const struct process_status *status)
{
	return status->seccomp_filters > timers->own_filters;
}

bool timers_are_possible(struct timers *timers, struct tracee *tracee,
			 struct process_status *status)
{
	if (tracee->cannot_have_timer || !procfs_read_status(tracee->key, status))
		return false;
	if (timers_is_filtered(timers, status)) {
		give_up(timers, tracee, "its own seccomp filter might forbid a timer");
		return false;
	}
	if (tracee->timer != NO_TIMER || tracee->process->orphans.count ||
	    status->queued_signals < status->signal_limit / SIGNAL_LIMIT_DIVISOR)
		return true;
	tracees_warn(timers->tracees, WARN_SIGNAL_LIMIT,
		     "some threads are not sampled: each needs a timer, and hwprof leaves the "
		     "program most of its limit of %" PRIu64
		     " timers and pending signals; raise `ulimit -i`",
		     status->signal_limit);
	return false;
}

static long ignore_signal(struct timers *timers, struct remote_syscall *call)
{
	struct {
		uint64_t handler, flags, restorer, mask;
	} action = { .handler = (uintptr_t)SIG_IGN };
	struct system_call request = { SYS_rt_sigaction,
				       { SAMPLE_SIGNAL, call->memory, 0, sizeof(action.mask) } };

	return remote_syscall_call(call, timers->stops, request, &action, sizeof(action));
}

static long create(struct timers *timers, struct remote_syscall *call, pid_t own_tid)
{
	struct tracee *tracee = call->tracee;
	struct creation creation = { .event = { .sigev_value.sival_int = TIMER_MARK,
						.sigev_signo = SAMPLE_SIGNAL,
						.sigev_notify = SIGEV_THREAD_ID,
						._sigev_un._tid = own_tid } };
	struct system_call request = { SYS_timer_create,
				       { OWN_TICK_CLOCK, call->memory,
					 call->memory + offsetof(struct creation, id) } };
	long result =
		remote_syscall_call(call, timers->stops, request, &creation, sizeof(creation));

	if (result == 0)
		tracee->timer = *vector_push(&tracee->process->timers, creation.id);
	return result;
}

// The first expiry comes after a varying part of the interval, or a thread that is shorter than
// that would never be sampled. For a new thread it counts from the start, before the timer.
static long arm(struct timers *timers, struct remote_syscall *call, uint64_t interval)
{
	struct tracee *tracee = call->tracee;
	bool is_absolute = !tracee->was_running_before && !tracee->account.credited;
	uint64_t first = 1 + (uint64_t)(interval * next_fraction(&timers->phase));
	struct itimerspec setting = { timespec_of(interval), timespec_of(first) };
	struct system_call request = {
		SYS_timer_settime, { tracee->timer, is_absolute ? TIMER_ABSTIME : 0, call->memory }
	};
	long result = remote_syscall_call(call, timers->stops, request, &setting, sizeof(setting));

	if (result == 0)
		tracee->interval = interval;
	return result;
}

static void delete_orphans(struct timers *timers, struct remote_syscall *call)
{
	struct traced_process *process = call->tracee->process;

	while (process->orphans.count) {
		struct system_call request = { SYS_timer_delete,
					       { *vector_last(&process->orphans) } };

		if (remote_syscall_call(call, timers->stops, request, NULL, 0) == -ESRCH)
			return;
		process->orphans.count--;
	}
}

void timers_set(struct timers *timers, struct tracee *tracee, uint64_t interval)
{
	struct process_status status;
	struct remote_syscall call;
	long result = 0;

	if (tracee->interval == interval || tracee->is_timer_deferred ||
	    !timers_are_possible(timers, tracee, &status))
		return;
	enum remote_refusal refusal = remote_syscall_begin(&call, tracee, sizeof(struct creation));

	if (refusal == REMOTE_NO_ACCESS)
		give_up(timers, tracee, "it is 32-bit, has no vDSO, or has made itself undumpable");
	else if (refusal == REMOTE_NO_STUB)
		give_up(timers, tracee, "it has a shadow stack, or very wide vector registers");
	if (refusal)
		return;

	tracee->first_sp = tracee->first_sp ?: context_sp(&call.saved);
	delete_orphans(timers, &call);
	if (!((status.ignored_signals | status.caught_signals) & SAMPLE_SIGNAL_BIT))
		result = ignore_signal(timers, &call);
	if (!result && tracee->timer == NO_TIMER)
		result = create(timers, &call, status.own_pid);
	if (!result)
		result = arm(timers, &call, interval);
	remote_syscall_end(&call, timers->stops);

	if (result == -EPERM || result == -ENOSYS)
		give_up(timers, tracee, "a seccomp filter forbids timers");
	else if (result && result != -ESRCH && result != -EAGAIN)
		give_up(timers, tracee, strerror(-result));
}

void timers_delete_all(struct timers *timers, struct tracee *tracee)
{
	struct traced_process *process = tracee->process;
	struct process_status status;
	struct remote_syscall call;

	vector_each (timer, &process->timers)
		vector_push(&process->orphans, *timer);
	process->timers.count = 0;
	if (!process->orphans.count)
		return;
	enum remote_refusal refusal =
		procfs_read_status(tracee->key, &status) && !timers_is_filtered(timers, &status)
			? remote_syscall_begin(&call, tracee, 0)
			: REMOTE_NO_ACCESS;

	if (!refusal) {
		delete_orphans(timers, &call);
		remote_syscall_end(&call, timers->stops);
	} else if (refusal != REMOTE_NOT_NOW) {
		process->orphans.count = 0; // They stay, and their signal is ignored.
	}
}

bool timers_raised(const siginfo_t *signal)
{
	return signal->si_signo == SAMPLE_SIGNAL && signal->si_code == SI_TIMER &&
	       signal->si_int == TIMER_MARK;
}

bool timers_are_blocked(const struct tracee *tracee)
{
	struct process_status status;

	return procfs_read_status(tracee->key, &status) &&
	       status.blocked_signals & SAMPLE_SIGNAL_BIT;
}

void timers_unblock(const struct tracee *tracee)
{
	uint64_t mask;

	if (ptrace(PTRACE_GETSIGMASK, tracee->key, sizeof(mask), &mask) ||
	    !(mask & SAMPLE_SIGNAL_BIT))
		return;
	mask &= ~SAMPLE_SIGNAL_BIT;
	ptrace(PTRACE_SETSIGMASK, tracee->key, sizeof(mask), &mask);
}
