#include "profile/cpu_load.h"

#include <sys/param.h>

#include "base/clock.h"

#define SHORTEST_INTERVAL (50 * NS_PER_MS) // A dozen samples even at the kernel's tick.

enum {
	MAX_INTERVALS = 1024,
	MAX_SPREAD = 16, // Intervals that one sample may reach over.
};

static uint64_t interval_of(const struct cpu_load *load)
{
	return SHORTEST_INTERVAL << load->doublings;
}

static void double_interval(struct cpu_load *load)
{
	uint64_t *busy = load->busy.items;

	for (size_t i = 0; i < load->busy.count; i += 2)
		busy[i / 2] = busy[i] + (i + 1 < load->busy.count ? busy[i + 1] : 0);
	load->busy.count = (load->busy.count + 1) / 2;
	load->doublings++;
}

void cpu_load_add(struct cpu_load *load, uint64_t end, uint64_t cpu_time)
{
	while (end / interval_of(load) >= MAX_INTERVALS)
		double_interval(load);

	uint64_t interval = interval_of(load);

	for (int i = 0; i < MAX_SPREAD && cpu_time && end; i++) {
		uint64_t part = MIN(cpu_time, (end - 1) % interval + 1);

		*vector_slot(&load->busy, (end - 1) / interval) += part;
		cpu_time -= part;
		end -= part;
	}
}

uint64_t cpu_load_time_saturated(const struct cpu_load *load, double cpus, uint64_t elapsed)
{
	uint64_t interval = interval_of(load), saturated = 0;

	for (size_t i = 0; i < load->busy.count && i * interval < elapsed; i++) {
		uint64_t length = MIN(interval, elapsed - i * interval);

		if (load->busy.items[i] > (cpus - 0.5) * length)
			saturated += length;
	}
	return saturated;
}
