#include "record/sources/ptrace/timers.h"

#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "os/procfs.h"
#include "record/sources/ptrace/remote_syscall.h"
#include "symbolize/vdso.h"

#define SIGNAL_BIT (UINT64_C(1) << (TIMER_SIGNAL - 1))

enum {
	TIMER_MARK = 0x68777072
};

struct error *timers_init(struct timers *timers, struct stops *stops, const struct tracees *tracees,
			  const struct diagnostics *diagnostics)
{
	AUTO(elf_file_close) struct elf_file *vdso = vdso_open_own();
	struct bytes call = context_call_instruction(),
		     text = vdso ? elf_file_section_bytes(vdso, ".text") : (struct bytes){ 0 };
	const uint8_t *found =
		text.size ? memmem(text.data, text.size, call.data, call.size) : NULL;
	struct process_status own = { 0 };
	GElf_Shdr header;

	if (!found || !elf_file_section(vdso, ".text", &header))
		return error_new(
			"this kernel gives programs no vDSO, which the ptrace sampler needs");
	procfs_read_status(getpid(), &own);
	*timers = (struct timers){ stops,
				   tracees,
				   diagnostics,
				   header.sh_offset + (found - text.data),
				   own.seccomp_filters,
				   false };
	return NULL;
}

static void skip_thread(struct timers *timers, struct tracee *tracee, const char *reason)
{
	if (!timers->has_warned)
		note(timers->diagnostics, NOTE_WARNING,
		     "thread %d is not sampled, and others may be skipped too: %s", tracee->key,
		     reason);
	timers->has_warned = tracee->cannot_have_timer = true;
}

static const char *reason_for(int code)
{
	if (code == EAGAIN)
		return "it has too many timers; raise `ulimit -i`";
	if (code == EPERM || code == ENOSYS)
		return "a seccomp filter forbids timers";
	return strerror(code);
}

// A seccomp filter might kill the program for a system call that we inject.
static bool is_filtered(const struct timers *timers, const struct process_status *status)
{
	return status->seccomp_filters > timers->own_filters;
}

static bool begin(struct timers *timers, const struct tracee *tracee, struct remote_syscall *call)
{
	uint64_t vdso = tracee->process->vdso;

	stops_reserve(timers->stops, timers->tracees->live_count);
	return remote_syscall_begin(call, timers->stops, tracee->key,
				    vdso ? vdso + timers->call_offset : 0);
}

static long ignore_signal(struct remote_syscall *call)
{
	struct {
		uint64_t handler, flags, restorer, mask;
	} action = { .handler = (uintptr_t)SIG_IGN };

	return remote_syscall_call(
		call, SYS_rt_sigaction,
		(uint64_t[]){ TIMER_SIGNAL, call->memory, 0, sizeof(action.mask) }, &action,
		sizeof(action));
}

static long create(struct remote_syscall *call, struct tracee *tracee, pid_t own_tid)
{
	struct {
		struct sigevent event;
		int id;
	} request = { .event = { .sigev_value.sival_int = TIMER_MARK,
				 .sigev_signo = TIMER_SIGNAL,
				 .sigev_notify = SIGEV_THREAD_ID,
				 ._sigev_un._tid = own_tid } };
	uint64_t arguments[] = { OWN_TICK_CLOCK, call->memory, call->memory + sizeof(request.event),
				 0 };
	long result =
		remote_syscall_call(call, SYS_timer_create, arguments, &request, sizeof(request));

	if (result == 0)
		tracee->timer = *vector_push(&tracee->process->timers, request.id);
	return result;
}

// For a new thread the expiry is absolute, so that CPU time from before the timer counts too.
static long arm(struct remote_syscall *call, struct tracee *tracee, uint64_t interval)
{
	bool is_absolute = !tracee->was_running_before;
	struct itimerspec setting = {
		timespec_of(interval), timespec_of((is_absolute ? tracee->accounted : 0) + interval)
	};
	uint64_t arguments[] = { tracee->timer, is_absolute ? TIMER_ABSTIME : 0, call->memory, 0 };
	long result =
		remote_syscall_call(call, SYS_timer_settime, arguments, &setting, sizeof(setting));

	if (result == 0)
		tracee->interval = interval;
	return result;
}

static void delete_orphans(struct remote_syscall *call, struct traced_process *process)
{
	while (process->orphans.count) {
		remote_syscall_call(call, SYS_timer_delete,
				    (uint64_t[CALL_ARGUMENTS]){ *vector_last(&process->orphans) },
				    NULL, 0);
		if (call->was_overtaken)
			return;
		process->orphans.count--;
	}
}

bool timers_set(struct timers *timers, struct tracee *tracee, uint64_t interval)
{
	struct process_status status;
	struct remote_syscall call;
	long result = 0;

	if (tracee->interval == interval || tracee->cannot_have_timer ||
	    !procfs_read_status(tracee->key, &status))
		return true;
	if (is_filtered(timers, &status)) {
		if (tracee->interval)
			tracee->cannot_have_timer = true; // Its timer runs on as it is.
		else
			skip_thread(timers, tracee, "its own seccomp filter might forbid a timer");
		return true;
	}
	vector_reserve(&tracee->process->timers, tracee->process->timers.count + 1);
	errno = 0;
	if (!begin(timers, tracee, &call)) {
		if (errno != ESRCH)
			skip_thread(timers, tracee, "it is 32-bit, or has made itself undumpable");
		return true;
	}

	delete_orphans(&call, tracee->process);
	if (!((status.ignored_signals | status.caught_signals) & SIGNAL_BIT))
		result = ignore_signal(&call);
	if (!result && tracee->timer == NO_TIMER)
		result = create(&call, tracee, status.own_pid);
	if (!result)
		result = arm(&call, tracee, interval);
	remote_syscall_end(&call);

	if (result && result != -ESRCH)
		skip_thread(timers, tracee, reason_for(-result));
	return !call.was_overtaken;
}

bool timers_delete_all(struct timers *timers, struct tracee *tracee)
{
	struct traced_process *process = tracee->process;
	struct process_status status;
	struct remote_syscall call;

	vector_each (timer, &process->timers)
		vector_push(&process->orphans, *timer);
	process->timers.count = 0;
	if (!process->orphans.count)
		return true;
	if (!procfs_read_status(tracee->key, &status) || is_filtered(timers, &status) ||
	    !begin(timers, tracee, &call)) {
		process->orphans.count = 0; // They stay, and their signal is ignored.
		return true;
	}
	delete_orphans(&call, process);
	remote_syscall_end(&call);
	return !call.was_overtaken;
}

bool timers_raised(const siginfo_t *signal)
{
	return signal->si_signo == TIMER_SIGNAL && signal->si_code == SI_TIMER &&
	       signal->si_int == TIMER_MARK;
}

uint64_t timers_period_of(const struct tracee *tracee, const siginfo_t *signal)
{
	return signal->si_timerid == tracee->timer
		       ? (signal->si_overrun + UINT64_C(1)) * tracee->interval
		       : 0;
}

bool timers_are_blocked(const struct tracee *tracee)
{
	struct process_status status;

	return procfs_read_status(tracee->key, &status) && status.blocked_signals & SIGNAL_BIT;
}

void timers_unblock(const struct tracee *tracee)
{
	uint64_t mask;

	if (ptrace(PTRACE_GETSIGMASK, tracee->key, sizeof(mask), &mask) || !(mask & SIGNAL_BIT))
		return;
	mask &= ~SIGNAL_BIT;
	ptrace(PTRACE_SETSIGMASK, tracee->key, sizeof(mask), &mask);
}
