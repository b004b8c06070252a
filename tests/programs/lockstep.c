// Spends half of each cycle in each of two functions. A cycle is one period of 1000 Hz.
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

int main(void)
{
	FOR_MS(1500)
	{
		first_half();
		second_half();
	}
	return 0;
}
