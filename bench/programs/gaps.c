// gaps KIB: watches the clock for two seconds, on that much stack, and prints the percentage of the
// time for which it was kept from looking. Unlike a run's length, that does not vary with the CPU's
// pace.
#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
	DURATION_NS = 2000000000,
	SHORTEST_GAP_NS = 1000,
};

static int64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static double missed_share(void)
{
	int64_t start = now(), last = start, missed = 0;

	while (last - start < DURATION_NS) {
		int64_t gap = now() - last;

		if (gap >= SHORTEST_GAP_NS)
			missed += gap;
		last += gap;
	}
	return (double)missed / (double)(last - start);
}

int main(int argc, char **argv)
{
	int kib = argc == 2 ? atoi(argv[1]) : 0;

	if (kib < 1)
		errx(2, "usage: gaps KIB");

	char stack[kib * 1024];

	// The kernel's copy ends at the first page that was never touched.
	explicit_bzero(stack, sizeof(stack));
	printf("%f\n", 100 * missed_share());
	return 0;
}
