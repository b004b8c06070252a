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
	{ WAIT_CHILD, " wait wait4 waitid vfork clone clone3 " },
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
	// A system call's entry point often ends in a jump to its body, and so leaves no frame.
	static const char *const prefixes[] = { "__x64_sys_", "__arm64_sys_", "__se_sys_",
						"__do_sys_",  "__sys_",	      "ksys_",
						"do_sys_",    "do_" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (text_starts_with(name, prefixes[i]))
			return wait_kind_of_call(name + strlen(prefixes[i]));
	}
	return look_up(functions, ARRAY_SIZE(functions), name);
}
