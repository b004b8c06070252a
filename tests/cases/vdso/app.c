// CLOCK_MONOTONIC is served by the vdso, which has no file on disk.
#include "../../programs/burn.h"

static FRAME void poll_clock(void)
{
	struct timespec t;
	FOR_MS(600) for (int i = 0; i < 20000; i++) clock_gettime(CLOCK_MONOTONIC, &t);
}

int main(void)
{
	poll_clock();
	return 0;
}
