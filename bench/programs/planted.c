// A library to preload. It adds PLANTED_NS of CPU time to the first program that loads it.
#include <stdlib.h>
#include <time.h>

static double cpu_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1e9 + now.tv_nsec;
}

__attribute__((constructor)) static void planted(void)
{
	double end = cpu_time() + strtod(getenv("PLANTED_NS") ?: "0", NULL);

	unsetenv("PLANTED_NS");
	while (cpu_time() < end) {
		for (volatile int i = 0; i < 20000; i++)
			continue;
	}
}
