#include "machine/membench/loaded.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

#include "base/clock.h"
#include "machine/membench/arena.h"
#include "machine/membench/chase.h"
#include "machine/membench/team.h"

enum {
	BURST = 16 << 10,
	FULL_LOAD = LOAD_STEPS - 1,
};

struct run {
	const struct membench_plan *plan;
	const struct notes *notes;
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

static void make_load(struct team *team, size_t place, struct run *run)
{
	size_t share = run->plan->array_size / (run->plan->cpus.count - 1) / BURST * BURST;
	struct reader reader = { memset(run->load_memory + place * share, 1, share), share, 0 };
	double full_pace = INFINITY; // Bytes a nanosecond.

	for (int step = 0; step < LOAD_STEPS; step++) {
		int load = load_of_step(step);
		double pace = full_pace * load / FULL_LOAD;
		uint64_t start = team_meet(team), bytes = 0;

		while (run->steps_done == step) {
			if (load == FULL_LOAD ||
			    bytes < pace * (clock_ns(CLOCK_MONOTONIC) - start)) {
				read_burst(&reader, run->plan->line_size);
				bytes += BURST;
			}
		}
		run->bytes_read[load] += bytes;
		uint64_t elapsed = team_meet(team) - start;

		if (load == FULL_LOAD)
			full_pace = (double)bytes / elapsed;
	}
}

static void time_under_load(struct team *team, struct run *run)
{
	const struct membench_plan *plan = run->plan;
	struct chain chain = chain_link(run->chain_memory, plan->chain_size, plan->line_size);

	for (int step = 0; step < LOAD_STEPS; step++) {
		int load = load_of_step(step);

		note(run->notes, NOTE_PROGRESS, "Latency under load: step %d of %d", step + 1,
		     LOAD_STEPS);
		uint64_t start = team_meet(team);

		run->points[load].ns = chain_time(&chain, plan->duration / LOAD_STEPS);
		run->steps_done++;
		uint64_t elapsed = team_meet(team) - start;

		run->points[load].mb_per_second = 1e3 * run->bytes_read[load] / elapsed;
	}
}

static void work(struct team *team, size_t rank, void *run)
{
	if (rank)
		make_load(team, rank - 1, run);
	else
		time_under_load(team, run);
}

struct error *loaded_measure(const struct membench_plan *plan, const struct notes *notes,
			     struct loaded_point out[LOAD_STEPS])
{
	SCOPED(arena_unmap) struct arena arena = { 0 };

	TRY(arena_map(plan->chain_size + plan->array_size, ANY_NODE, &arena));
	struct run run = { .plan = plan,
			   .notes = notes,
			   .chain_memory = arena.data,
			   .load_memory = arena.data + plan->chain_size,
			   .points = out };

	return team_run(&plan->cpus, work, &run);
}
