#include "machine/membench/loaded.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

#include "base/clock.h"
#include "machine/membench/buffer.h"
#include "machine/membench/chase.h"
#include "machine/membench/thread_group.h"

enum {
	BURST = 16 << 10,
	FULL_LOAD = LOAD_STEPS - 1,
};

struct run {
	const struct membench_plan *plan;
	const struct diagnostics *diagnostics;
	char *chain_memory, *load_memory;
	struct loaded_point *points;
	atomic_int steps_done;
	_Atomic uint64_t bytes_read[LOAD_STEPS];
};

struct reader {
	const char *memory;
	size_t size, offset;
};

// The full load comes first, since the others are shares of it.
static int load_of_step(int step)
{
	return FULL_LOAD - step;
}

static void read_burst(struct reader *reader, size_t line_size)
{
	const volatile char *burst = reader->memory + reader->offset;

	for (size_t at = 0; at < BURST; at += line_size)
		(void)burst[at];
	reader->offset = (reader->offset + BURST) % reader->size;
}

static void make_load(struct thread_group *group, size_t index, struct run *run)
{
	size_t share = run->plan->array_size / (run->plan->cpus.count - 1) / BURST * BURST;
	struct reader reader = { memset(run->load_memory + index * share, 1, share), share, 0 };
	double full_rate = INFINITY; // Bytes a nanosecond.

	for (int step = 0; step < LOAD_STEPS; step++) {
		int load = load_of_step(step);
		double rate = full_rate * load / FULL_LOAD;
		uint64_t start = thread_group_barrier(group), bytes = 0;

		while (run->steps_done == step) {
			if (load == FULL_LOAD ||
			    bytes < rate * (clock_ns(CLOCK_MONOTONIC) - start)) {
				read_burst(&reader, run->plan->line_size);
				bytes += BURST;
			}
		}
		run->bytes_read[load] += bytes;
		uint64_t elapsed = thread_group_barrier(group) - start;

		if (load == FULL_LOAD)
			full_rate = (double)bytes / elapsed;
	}
}

static void time_under_load(struct thread_group *group, struct run *run)
{
	const struct membench_plan *plan = run->plan;
	struct chain chain = chain_link(run->chain_memory, plan->chain_size, plan->line_size);

	for (int step = 0; step < LOAD_STEPS; step++) {
		int load = load_of_step(step);

		note(run->diagnostics, NOTE_PROGRESS, "Latency under load: step %d of %d", step + 1,
		     LOAD_STEPS);
		uint64_t start = thread_group_barrier(group);

		run->points[load].ns = chain_time(&chain, plan->duration / LOAD_STEPS);
		run->steps_done++;
		uint64_t elapsed = thread_group_barrier(group) - start;

		run->points[load].mb_per_second = 1e3 * run->bytes_read[load] / elapsed;
	}
}

static void work(struct thread_group *group, size_t rank, void *run)
{
	if (rank)
		make_load(group, rank - 1, run);
	else
		time_under_load(group, run);
}

struct error *loaded_measure(const struct membench_plan *plan,
			     const struct diagnostics *diagnostics,
			     struct loaded_point out[LOAD_STEPS])
{
	SCOPED(membench_buffer_unmap) struct membench_buffer buffer = { 0 };

	TRY(membench_buffer_map(plan->chain_size + plan->array_size, ANY_NODE, &buffer));
	struct run run = { .plan = plan,
			   .diagnostics = diagnostics,
			   .chain_memory = buffer.data,
			   .load_memory = buffer.data + plan->chain_size,
			   .points = out };

	return thread_group_run(&plan->cpus, work, &run);
}
