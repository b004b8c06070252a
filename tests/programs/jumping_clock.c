// A library that sets the wall clock of the process back by a day, once the file `jump` exists.
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int clock_gettime(clockid_t clock, struct timespec *now)
{
	int result = syscall(SYS_clock_gettime, clock, now);

	if (clock == CLOCK_REALTIME && access("jump", F_OK) == 0)
		now->tv_sec -= 24L * 60 * 60;
	return result;
}
