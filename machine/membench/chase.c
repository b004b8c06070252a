#include "machine/membench/chase.h"

#include "base/clock.h"
#include "base/statistics.h"
#include "base/vector.h"

#define MIN_WALK (200 * NS_PER_US) // Far longer than a clock read, and shorter than a time slice.

enum {
	MIN_STEPS = 1024,
	MIN_WALKS = 5,
};

struct chain chain_link(char *memory, size_t size, size_t line_size)
{
	size_t count = size / line_size;
	AUTO(free) uint32_t *order = mem_array(count, sizeof(*order));
	unsigned short seed[3] = { 1, 2, 3 };

	for (size_t i = 0; i < count; i++) {
		size_t other = (uint32_t)jrand48(seed) * (i + 1) >> 32;

		order[i] = order[other];
		order[other] = i;
	}
	// Writing in the order of the walk leaves the caches as a first lap would.
	void **first = (void **)(memory + order[0] * line_size), **last = first;

	for (size_t i = 1; i < count; i++) {
		*last = memory + order[i] * line_size;
		last = *last;
	}
	*last = first;
	return (struct chain){ .at = first };
}

static uint64_t time_walk(struct chain *chain, size_t steps)
{
	uint64_t start = clock_ns(CLOCK_MONOTONIC);
	void *at = chain->at;

	while (steps--)
		at = *(void *volatile *)at;
	chain->at = at;
	return clock_ns(CLOCK_MONOTONIC) - start;
}

double chain_time(struct chain *chain, uint64_t duration)
{
	SCOPED(vector_free) VECTOR(double) latencies = { 0 };
	size_t steps = MIN_STEPS;
	uint64_t spent = 0;

	// One walk may be long only because it was interrupted.
	for (unsigned long_walks = 0; long_walks < 2;) {
		if (time_walk(chain, steps) >= MIN_WALK) {
			long_walks++;
		} else {
			long_walks = 0;
			steps *= 2;
		}
	}
	do {
		uint64_t time = time_walk(chain, steps);

		vector_push(&latencies, (double)time / steps);
		spent += time;
	} while (spent < duration || latencies.count < MIN_WALKS);
	return median_of(latencies.items, latencies.count);
}
