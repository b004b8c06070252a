#include <sys/time.h>

#include "../../programs/burn.h"

static FRAME void read_clocks(void)
{
	struct timespec fine;
	struct timeval coarse;

	for (int i = 0; i < 10000; i++) {
		clock_gettime(CLOCK_MONOTONIC, &fine);
		gettimeofday(&coarse, NULL);
	}
}

int main(void)
{
	FOR_MS(300) read_clocks();
	return 0;
}
