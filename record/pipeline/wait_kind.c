#include "record/pipeline/wait_kind.h"

#include <string.h>

#include "base/text.h"

struct kind_by_name {
	enum trace_wait kind;
	const char *names; // With a space before and after each.
};

static const struct kind_by_name calls[] = {
	{ WAIT_LOCK, " futex futex_wait futex_waitv flock fcntl semop semtimedop " },
	{ WAIT_SLEEP, " nanosleep clock_nanosleep pause rt_sigsuspend rt_sigtimedwait " },
	{ WAIT_CHILD, " wait4 waitid vfork clone clone3 " },
	{ WAIT_IO,
	  " read readv pread64 preadv preadv2 write writev pwrite64 pwritev pwritev2 "
	  "recvfrom recvmsg recvmmsg sendto sendmsg sendmmsg sendfile sendfile64 splice tee "
	  "copy_file_range accept accept4 connect poll ppoll select pselect6 epoll_wait "
	  "epoll_pwait epoll_pwait2 fsync fdatasync msync sync syncfs open openat io_getevents "
	  "io_pgetevents io_uring_enter msgrcv msgsnd mq_timedreceive mq_timedsend " },
};

// These say more than the system call that they are in, and page faults are in none.
static const struct kind_by_name functions[] = {
	{ WAIT_IO, " io_schedule io_schedule_timeout " },
	{ WAIT_LOCK, " rwsem_down_read_slowpath rwsem_down_write_slowpath __mutex_lock_slowpath " },
	{ WAIT_SLEEP,
	  " do_nanosleep " }, // A sleep that a signal interrupted is in restart_syscall.
};

static enum trace_wait look_up(const struct kind_by_name *table, size_t count, const char *name)
{
	size_t length = strlen(name);

	for (size_t i = 0; length && i < count; i++) {
		for (const char *at = table[i].names + 1; (at = strstr(at, name)); at++) {
			if (at[-1] == ' ' && at[length] == ' ')
				return table[i].kind;
		}
	}
	return WAIT_OTHER;
}

enum trace_wait wait_kind_of_call(const char *name)
{
	return look_up(calls, ARRAY_SIZE(calls), name);
}

enum trace_wait wait_kind_of_function(const char *name)
{
	// __x64_sys_read, __arm64_sys_read, __do_sys_read
	const char *call = text_starts_with(name, "__") ? strstr(name, "_sys_") : NULL;

	return call ? wait_kind_of_call(call + strlen("_sys_"))
		    : look_up(functions, ARRAY_SIZE(functions), name);
}
