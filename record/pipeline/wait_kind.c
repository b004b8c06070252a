#include "record/pipeline/wait_kind.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/memory.h"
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

	OLD_CALL(poll, POLL), CALL(ppoll, POLL), OLD_CALL(select, POLL), CALL(pselect6, POLL),
	OLD_CALL(epoll_wait, POLL), CALL(epoll_pwait, POLL),
	{ "epoll_pwait2", NUMBER_OF_EPOLL_PWAIT2, WAIT_POLL },

	CALL(recvfrom, NETWORK), CALL(recvmsg, NETWORK), CALL(recvmmsg, NETWORK),
	CALL(sendto, NETWORK), CALL(sendmsg, NETWORK), CALL(sendmmsg, NETWORK),
	CALL(accept, NETWORK), CALL(accept4, NETWORK), CALL(connect, NETWORK), CALL(tee, NETWORK),

	CALL(fsync, DISK), CALL(fdatasync, DISK), CALL(msync, DISK), CALL(sync, DISK),
	CALL(syncfs, DISK), CALL(sync_file_range, DISK), CALL(copy_file_range, DISK),
	CALL(io_getevents, DISK), CALL(io_pgetevents, DISK),

	CALL(sendfile, IO), NAME(sendfile64, IO), CALL(splice, IO), OLD_CALL(open, IO),
	CALL(openat, IO), CALL(io_uring_enter, IO), CALL(msgrcv, IO), CALL(msgsnd, IO),
	CALL(mq_timedreceive, IO), CALL(mq_timedsend, IO),
};

// What these wait for depends on their first argument, a descriptor.
static const struct cause transfers[] = {
	CALL(read, IO), CALL(readv, IO), CALL(pread64, IO), CALL(preadv, IO), CALL(preadv2, IO),
	CALL(write, IO), CALL(writev, IO), CALL(pwrite64, IO), CALL(pwritev, IO),
	CALL(pwritev2, IO),
};

// How the names of kernel functions begin. These are more specific than the system call that they
// run in, and a page fault has no call.
static const struct cause functions[] = {
	NAME(rwsem_down_, LOCK), NAME(__mutex_lock, LOCK), NAME(futex_wait_restart, LOCK),
	NAME(do_nanosleep, SLEEP), NAME(do_restart_poll, POLL),

	NAME(pipe_, NETWORK), NAME(anon_pipe_, NETWORK), NAME(fifo_, NETWORK), NAME(unix_, NETWORK),
	NAME(tcp_, NETWORK), NAME(inet_, NETWORK), NAME(sock_, NETWORK), NAME(sk_, NETWORK),
	NAME(__skb_wait, NETWORK),

	NAME(io_schedule, DISK), NAME(balance_dirty_pages, DISK), NAME(submit_bio, DISK),
	NAME(jbd2_, DISK), NAME(ext4_, DISK), NAME(xfs_, DISK), NAME(xlog_, DISK),
	NAME(btrfs_, DISK),
};
// clang-format on

static enum trace_wait kind_by_name(const struct cause *table, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++) {
		if (*table[i].name == *name && strcmp(table[i].name, name) == 0)
			return table[i].kind;
	}
	return WAIT_NONE;
}

static enum trace_wait kind_by_number(const struct cause *table, size_t count, long number)
{
	for (size_t i = 0; number != NO_NUMBER && i < count; i++) {
		if (table[i].number == number)
			return table[i].kind;
	}
	return WAIT_NONE;
}

// It must not ask a file server, which may be what the thread is waiting for.
static enum trace_wait kind_of_descriptor(uint32_t tid, int fd)
{
	AUTO(free) char *path = mem_printf("/proc/%u/fd/%d", tid, fd);
	struct statx status;

	if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE, &status))
		return WAIT_IO;
	if (S_ISSOCK(status.stx_mode) || S_ISFIFO(status.stx_mode))
		return WAIT_NETWORK;
	return S_ISBLK(status.stx_mode) || (S_ISREG(status.stx_mode) && status.stx_dev_major)
		       ? WAIT_DISK
		       : WAIT_IO;
}

enum trace_wait wait_kind_of_call(uint32_t tid, long number, uint64_t first_argument)
{
	if (kind_by_number(transfers, ARRAY_SIZE(transfers), number))
		return kind_of_descriptor(tid, (int)first_argument);
	return kind_by_number(calls, ARRAY_SIZE(calls), number) ?: WAIT_OTHER;
}

enum trace_wait wait_kind_of_function(const char *name)
{
	// A system call's entry point often ends in a jump to its body, and so leaves no frame.
	static const char *const prefixes[] = { "__x64_sys_", "__arm64_sys_", "__se_sys_",
						"__do_sys_",  "__sys_",	      "ksys_",
						"do_sys_",    "do_" };

	for (size_t i = 0; i < ARRAY_SIZE(functions); i++) {
		if (text_starts_with(name, functions[i].name))
			return functions[i].kind;
	}
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (!text_starts_with(name, prefixes[i]))
			continue;
		name += strlen(prefixes[i]);
		return kind_by_name(calls, ARRAY_SIZE(calls), name) ?: kind_by_name(transfers, ARRAY_SIZE(transfers), name) ?: WAIT_OTHER;
	}
	return WAIT_OTHER;
}
