// preload/next.h: the functions that the library's wrappers stand in front of.
#pragma once

// clang-format off
#define EACH_NEXT_FUNCTION(DO) \
	DO(pthread_create) DO(thrd_create) DO(_Fork) DO(clone) DO(_exit) DO(dlclose) \
	DO(execve) DO(execvpe) DO(execveat) DO(fexecve) DO(posix_spawn) DO(posix_spawnp) \
	DO(system) DO(popen) DO(prctl) DO(ptrace) DO(syscall) DO(sigaction) \
	DO(sigsuspend) DO(pselect) DO(ppoll) DO(__ppoll_chk) DO(epoll_pwait) DO(epoll_pwait2) \
	DO(timer_create) DO(mq_notify) DO(getaddrinfo_a) \
	DO(aio_read) DO(aio_write) DO(aio_fsync) DO(lio_listio) \
	DO(aio_read64) DO(aio_write64) DO(aio_fsync64) DO(lio_listio64)
// clang-format on

#define DECLARE_NEXT(name) void *name; // NOLINT(bugprone-macro-parentheses)

struct next_functions {
	EACH_NEXT_FUNCTION(DECLARE_NEXT)
};

// They are all looked up at the start, as dlsym is not safe after vfork or in a signal handler.
void next_functions_find(void);

// A wrapper may be called before the library's constructor.
#define NEXT(name) \
	((library.next.name ? (void)0 : next_functions_find()), (typeof(name) *)library.next.name)
