// These calls wait under a temporary signal mask. If a sample and the awaited signal are both due
// at their end, the kernel delivers the sample, and restores the old mask after it. The call then
// fails with EINTR, though no handler of the program's has run. So the wrappers let that signal in.
//
// They cannot block the sample's signal instead: setuid waits until every thread has handled it.
#undef _FORTIFY_SOURCE // It makes ppoll an inline function.
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

#include "preload/library.h"

// It changes with each sample.
static uint64_t sampled_until(void)
{
	return own_memory ? *(volatile uint64_t *)&own_memory->thread.seen_until : 0;
}

static int end_wait(int result, const sigset_t *mask, uint64_t sampled_before)
{
	while (result < 0 && errno == EINTR && sampled_until() != sampled_before) {
		sampled_before = sampled_until();
		KERNEL(ppoll, 0, 0, (long)&(struct timespec){ 0 }, (long)mask, sizeof(uint64_t));
		errno = EINTR;
	}
	return result;
}

// Without a mask it is a tail call.
#define RETURN_FROM_WAIT(mask, call)                 \
	do {                                         \
		uint64_t before = sampled_until();   \
                                                     \
		if (!(mask))                         \
			return call;                 \
		return end_wait(call, mask, before); \
	} while (0)

EXPORTED int sigsuspend(const sigset_t *mask)
{
	uint64_t before = sampled_until();

	return end_wait(NEXT(sigsuspend)(mask), mask, before);
}

EXPORTED int pselect(int count, fd_set *reads, fd_set *writes, fd_set *errors,
		     const struct timespec *timeout, const sigset_t *mask)
{
	RETURN_FROM_WAIT(mask, NEXT(pselect)(count, reads, writes, errors, timeout, mask));
}

EXPORTED int ppoll(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
		   const sigset_t *mask)
{
	RETURN_FROM_WAIT(mask, NEXT(ppoll)(fds, count, timeout, mask));
}

// What a program that was built with _FORTIFY_SOURCE calls in place of ppoll.
// NOLINTBEGIN(bugprone-reserved-identifier)
int __ppoll_chk(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
		const sigset_t *mask, size_t size);

EXPORTED int __ppoll_chk(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
			 const sigset_t *mask, size_t size)
{
	RETURN_FROM_WAIT(mask, NEXT(__ppoll_chk)(fds, count, timeout, mask, size));
}
// NOLINTEND(bugprone-reserved-identifier)

EXPORTED int epoll_pwait(int fd, struct epoll_event *events, int count, int timeout,
			 const sigset_t *mask)
{
	RETURN_FROM_WAIT(mask, NEXT(epoll_pwait)(fd, events, count, timeout, mask));
}

EXPORTED int epoll_pwait2(int fd, struct epoll_event *events, int count,
			  const struct timespec *timeout, const sigset_t *mask)
{
	RETURN_FROM_WAIT(mask, NEXT(epoll_pwait2)(fd, events, count, timeout, mask));
}
