#include "record/sources/ptrace/signals.h"

#include <signal.h>
#include <sys/ptrace.h>

#include "os/procfs.h"

enum {
	MAX_PEEKED = 8
};

static uint64_t bit_of(int number)
{
	return UINT64_C(1) << (number - 1);
}

static uint64_t ignored_signals(pid_t tid)
{
	uint64_t by_default = bit_of(SIGCHLD) | bit_of(SIGURG) | bit_of(SIGWINCH) | bit_of(SIGCONT);
	struct process_status status;

	return procfs_read_status(tid, &status)
		       ? status.ignored_signals | (by_default & ~status.caught_signals)
		       : 0;
}

// Those that it does not block.
static uint64_t pending_signals(pid_t tid, uint32_t queue)
{
	struct __ptrace_peeksiginfo_args range = { .flags = queue, .nr = MAX_PEEKED };
	siginfo_t signals[MAX_PEEKED];
	long count = ptrace(PTRACE_PEEKSIGINFO, tid, &range, signals);
	uint64_t pending = 0, blocked = 0;

	for (long i = 0; i < count; i++)
		pending |= bit_of(signals[i].si_signo);
	if (pending)
		ptrace(PTRACE_GETSIGMASK, tid, sizeof(blocked), &blocked);
	return pending & ~blocked;
}

bool signal_is_ignored(pid_t tid, int number)
{
	return ignored_signals(tid) & bit_of(number);
}

bool signal_is_pending(pid_t tid, int number)
{
	return pending_signals(tid, 0) & bit_of(number);
}

bool ignored_signal_is_pending(pid_t tid)
{
	uint64_t pending = pending_signals(tid, PTRACE_PEEKSIGINFO_SHARED);

	return pending && pending & ignored_signals(tid);
}

bool any_signal_is_pending(pid_t tid)
{
	return pending_signals(tid, 0) || pending_signals(tid, PTRACE_PEEKSIGINFO_SHARED);
}
