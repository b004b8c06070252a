// base/clock.h: time in nanoseconds.
#pragma once

#include <stdint.h>
#include <sys/time.h>
#include <time.h>

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

static inline uint64_t timespec_ns(struct timespec time)
{
	return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

static inline uint64_t timeval_ns(struct timeval time)
{
	return time.tv_sec * NS_PER_SECOND + time.tv_usec * NS_PER_US;
}

static inline struct timespec timespec_of(uint64_t time)
{
	return (struct timespec){ time / NS_PER_SECOND, time % NS_PER_SECOND };
}

static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return timespec_ns(now);
}

// What to add to a time on one clock to have it on the other.
static inline int64_t clock_offset(clockid_t from, clockid_t to)
{
	uint64_t earlier = clock_ns(from);

	return clock_ns(to) - earlier;
}
