#include "record/pipeline/wait_kind.h"

#include <string.h>
#include <sys/syscall.h>

#include "base/text.h"

enum {
	NO_NUMBER = -1,
	// Newer than some C libraries' headers, and the same on every instruction set.
	NUMBER_OF_EPOLL_PWAIT2 = 441,
	NUMBER_OF_FUTEX_WAITV = 449,
	NUMBER_OF_FUTEX_WAIT = 455,
};

struct cause {
	const char *name;
	long number; // On this machine, if it is a system call.
	enum trace_wait kind;
};

// clang-format off
#define CALL(name, kind) { #name, SYS_##name, WAIT_##kind }
#define NAME(name, kind) { #name, NO_NUMBER, WAIT_##kind }
#ifdef __x86_64__
#define OLD_CALL(name, kind) { #name, SYS_##name, WAIT_##kind }
#else
#define OLD_CALL(name, kind) { #name, NO_NUMBER, WAIT_##kind }
#endif

static const struct cause calls[] = {
	CALL(futex, LOCK), CALL(flock, LOCK), CALL(fcntl, LOCK), CALL(semop, LOCK),
	CALL(semtimedop, LOCK),
	{ "futex_wait", NUMBER_OF_FUTEX_WAIT, WAIT_LOCK },
	{ "futex_waitv", NUMBER_OF_FUTEX_WAITV, WAIT_LOCK },

	CALL(nanosleep, SLEEP), CALL(clock_nanosleep, SLEEP), OLD_CALL(pause, SLEEP),
	CALL(rt_sigsuspend, SLEEP), CALL(rt_sigtimedwait, SLEEP),

	NAME(wait, CHILD), CALL(wait4, CHILD), CALL(waitid, CHILD), OLD_CALL(vfork, CHILD),
	CALL(clone, CHILD), CALL(clone3, CHILD),

	CALL(read, IO), CALL(readv, IO), CALL(pread64, IO), CALL(preadv, IO), CALL(preadv2, IO),
	CALL(write, IO), CALL(writev, IO), CALL(pwrite64, IO), CALL(pwritev, IO),
	CALL(pwritev2, IO),
	CALL(recvfrom, IO), CALL(recvmsg, IO), CALL(recvmmsg, IO), CALL(sendto, IO),
	CALL(sendmsg, IO), CALL(sendmmsg, IO), CALL(sendfile, IO), NAME(sendfile64, IO),
	CALL(splice, IO), CALL(tee, IO), CALL(copy_file_range, IO), CALL(accept, IO),
	CALL(accept4, IO), CALL(connect, IO), OLD_CALL(poll, IO), CALL(ppoll, IO),
	OLD_CALL(select, IO), CALL(pselect6, IO), OLD_CALL(epoll_wait, IO), CALL(epoll_pwait, IO),
	CALL(fsync, IO), CALL(fdatasync, IO), CALL(msync, IO), CALL(sync, IO), CALL(syncfs, IO),
	OLD_CALL(open, IO), CALL(openat, IO), CALL(io_getevents, IO), CALL(io_pgetevents, IO),
	CALL(io_uring_enter, IO), CALL(msgrcv, IO), CALL(msgsnd, IO), CALL(mq_timedreceive, IO),
	CALL(mq_timedsend, IO),
	{ "epoll_pwait2", NUMBER_OF_EPOLL_PWAIT2, WAIT_IO },
};

// These are more specific than the system call that they run in, and a page fault has no call.
static const struct cause functions[] = {
	NAME(io_schedule, IO), NAME(io_schedule_timeout, IO), NAME(rwsem_down_read_slowpath, LOCK),
	NAME(rwsem_down_write_slowpath, LOCK), NAME(__mutex_lock_slowpath, LOCK),
};
// clang-format on

static enum trace_wait look_up(const struct cause *table, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++) {
		if (*table[i].name == *name && strcmp(table[i].name, name) == 0)
			return table[i].kind;
	}
	return WAIT_OTHER;
}

enum trace_wait wait_kind_of_call(long number)
{
	for (size_t i = 0; number != NO_NUMBER && i < ARRAY_SIZE(calls); i++) {
		if (calls[i].number == number)
			return calls[i].kind;
	}
	return WAIT_OTHER;
}

enum trace_wait wait_kind_of_function(const char *name)
{
	// A system call's entry point often ends in a jump to its body, and so leaves no frame.
	static const char *const prefixes[] = { "__x64_sys_", "__arm64_sys_", "__se_sys_",
						"__do_sys_",  "__sys_",	      "ksys_",
						"do_sys_",    "do_" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (text_starts_with(name, prefixes[i]))
			return look_up(calls, ARRAY_SIZE(calls), name + strlen(prefixes[i]));
	}
	return look_up(functions, ARRAY_SIZE(functions), name);
}
