// What a program does through syscall, prctl and ptrace. Above all it installs seccomp filters that
// way, which may kill it for any system call of the library's.
#include <fcntl.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "preload/exec.h"
#include "preload/process.h"
#include "preload/signal_stack.h"

// libseccomp asks what the kernel can do with calls that must fail.
static bool installs_filter(long number, const long *arguments)
{
	if (number == SYS_prctl)
		return (int)arguments[0] == PR_SET_SECCOMP &&
		       (arguments[1] == SECCOMP_MODE_STRICT || arguments[2]);
	if (number != SYS_seccomp)
		return false;
	return (int)arguments[0] == SECCOMP_SET_MODE_STRICT
		       ? !(int)arguments[1]
		       : (int)arguments[0] == SECCOMP_SET_MODE_FILTER && arguments[2];
}

static bool copies_process(long number, long flags, long stack)
{
#ifdef SYS_fork
	if (number == SYS_fork)
		return true;
#endif
	return number == SYS_clone && !(flags & (CLONE_VM | CLONE_SETTLS)) && !stack;
}

// The C library declares these with `...`. Integers are passed alike either way, and with fixed
// parameters the wrappers can end in a tail call.
long wrap_syscall(long number, long a, long b, long c, long d, long e, long f) __asm__("syscall");
int wrap_prctl(int option, long b, long c, long d, long e) __asm__("prctl");
long wrap_ptrace(int request, long b, long c, long d) __asm__("ptrace");

__attribute__((noinline)) static long intercept(long number, long a, long b, long c, long d, long e,
						long f)
{
	const long arguments[] = { a, b, c, d, e, f };

	if (number == SYS_sigaltstack)
		return libc_result(signal_stack_change((stack_t *)a, (stack_t *)b));
	if (number == SYS_execve)
		return execve((char *)a, (char **)b, (char **)c);
	if (number == SYS_execveat)
		return exec_at((int)a, (char *)b, (char **)c, (char **)d, (int)e);
	if (number == SYS_exit_group)
		process_before_exit();
	if (installs_filter(number, arguments))
		process_stop_sampling(OMITTED_SECCOMP);
	long result = NEXT(syscall)(number, a, b, c, d, e, f);

	if (result == 0 && copies_process(number, a, b))
		process_after_fork();
	// As with sigprocmask, the C library's own signal stays unblocked.
	if (result == 0 && number == SYS_rt_sigprocmask && b && library_is_active() &&
	    library_has_timers())
		KERNEL(rt_sigprocmask, SIG_UNBLOCK, (long)&(uint64_t){ SAMPLE_SIGNAL_BIT }, 0, d);
	return result;
}

EXPORTED long wrap_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	if (copies_process(number, a, b))
		return intercept(number, a, b, c, d, e, f);
	switch (number) {
	case SYS_sigaltstack:
	case SYS_execve:
	case SYS_execveat:
	case SYS_exit_group:
	case SYS_prctl:
	case SYS_seccomp:
	case SYS_rt_sigprocmask:
		return intercept(number, a, b, c, d, e, f);
	default:
		return NEXT(syscall)(number, a, b, c, d, e, f);
	}
}

EXPORTED int wrap_prctl(int option, long b, long c, long d, long e)
{
	if (installs_filter(SYS_prctl, (long[]){ option, b, c }))
		process_stop_sampling(OMITTED_SECCOMP);
	return NEXT(prctl)(option, b, c, d, e);
}

EXPORTED long wrap_ptrace(int request, long b, long c, long d)
{
	if (request == PTRACE_TRACEME && library_is_active() && library_has_timers())
		process_stop_sampling(OMITTED_DEBUGGED);
	return NEXT(ptrace)(request, b, c, d);
}
