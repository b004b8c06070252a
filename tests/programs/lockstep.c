// Spends half of each cycle in each of two functions. A cycle is one period of 1000 Hz.
// Usage: lockstep MILLISECONDS
#include <stdlib.h>

#include "burn.h"

enum {
	HALF_CYCLE_NS = 500000
};

INLINE long current_half(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_nsec / HALF_CYCLE_NS % 2;
}

static FRAME void first_half(void)
{
	while (current_half() == 0)
		SPIN(1000);
}

static FRAME void second_half(void)
{
	while (current_half() == 1)
		SPIN(1000);
}

int main(int argc, char **argv)
{
	FOR_MS(argc > 1 ? atoi(argv[1]) : 0)
	{
		first_half();
		second_half();
	}
	return 0;
}
