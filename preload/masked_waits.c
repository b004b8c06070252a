// These calls wait under a temporary signal mask. If a sample and the awaited signal were both due
// at their end, the kernel would deliver the sample, and restore the old mask after it: the call
// would fail with EINTR, though no handler of the program's had run. So the sample must wait.
#undef _FORTIFY_SOURCE // It makes ppoll an inline function.
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

#include "preload/library.h"

static const sigset_t *without_samples(const sigset_t *mask, sigset_t *buffer)
{
	if (!mask)
		return NULL;
	buffer->__val[0] = mask->__val[0] | SAMPLE_SIGNAL_BIT;
	return buffer;
}

#define WITHOUT_SAMPLES(mask) without_samples(mask, &(sigset_t){ 0 })

EXPORTED int sigsuspend(const sigset_t *mask)
{
	return NEXT(sigsuspend)(WITHOUT_SAMPLES(mask));
}

EXPORTED int pselect(int count, fd_set *reads, fd_set *writes, fd_set *errors,
		     const struct timespec *timeout, const sigset_t *mask)
{
	return NEXT(pselect)(count, reads, writes, errors, timeout, WITHOUT_SAMPLES(mask));
}

EXPORTED int ppoll(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
		   const sigset_t *mask)
{
	return NEXT(ppoll)(fds, count, timeout, WITHOUT_SAMPLES(mask));
}

// What a program that was built with _FORTIFY_SOURCE calls in place of ppoll.
// NOLINTBEGIN(bugprone-reserved-identifier)
int __ppoll_chk(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
		const sigset_t *mask, size_t size);

EXPORTED int __ppoll_chk(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
			 const sigset_t *mask, size_t size)
{
	return NEXT(__ppoll_chk)(fds, count, timeout, WITHOUT_SAMPLES(mask), size);
}
// NOLINTEND(bugprone-reserved-identifier)

EXPORTED int epoll_pwait(int fd, struct epoll_event *events, int count, int timeout,
			 const sigset_t *mask)
{
	return NEXT(epoll_pwait)(fd, events, count, timeout, WITHOUT_SAMPLES(mask));
}

EXPORTED int epoll_pwait2(int fd, struct epoll_event *events, int count,
			  const struct timespec *timeout, const sigset_t *mask)
{
	return NEXT(epoll_pwait2)(fd, events, count, timeout, WITHOUT_SAMPLES(mask));
}
