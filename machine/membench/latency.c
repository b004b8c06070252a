#include "machine/membench/latency.h"

#include <math.h>

#include "base/units.h"
#include "machine/membench/buffer.h"
#include "machine/membench/chase.h"
#include "machine/membench/thread_group.h"

#define MIN_STEP 1.5 // From one level's latency to the next.

enum {
	SMALLEST_SET = 4096,
};

struct sweep {
	const struct membench_plan *plan;
	const struct diagnostics *diagnostics;
	char *memory;
	struct latency_curve *curve;
};

static void choose_points(uint64_t largest, struct latency_curve *curve)
{
	for (uint64_t size = SMALLEST_SET; size < largest; size *= 2) {
		vector_push(&curve->points, (struct latency_point){ .size = size });
		if (size + size / 2 < largest)
			vector_push(&curve->points,
				    (struct latency_point){ .size = size + size / 2 });
	}
	vector_push(&curve->points, (struct latency_point){ .size = largest });
}

static void time_points(struct thread_group *group, size_t rank, void *context)
{
	const struct sweep *sweep = context;
	const struct membench_plan *plan = sweep->plan;

	(void)group;
	(void)rank;
	vector_each (point, &sweep->curve->points) {
		note(sweep->diagnostics, NOTE_PROGRESS, "Latency: %s of %s",
		     units_size(point->size).text, units_size(plan->chain_size).text);
		struct chain chain = chain_link(sweep->memory, point->size, plan->line_size);

		point->ns = chain_time(&chain, plan->duration / sweep->curve->points.count);
	}
}

static void find_levels(const struct membench_plan *plan, struct latency_curve *curve)
{
	const struct latency_point *last = vector_last(&curve->points);
	double inner_size = SMALLEST_SET;

	vector_each (cache, &plan->topology.caches) {
		if (!is_data_cache_of(cache, plan->cpus.items[0]))
			continue;
		uint64_t middle = sqrt(inner_size * cache->size);
		size_t within = vector_count_up_to(&curve->points, size, middle);

		if (within && middle <= last->size)
			vector_push(&curve->levels,
				    (struct latency_level){ cache_name(cache), cache->size,
							    curve->points.items[within - 1] });
		inner_size = cache->size;
	}
	if (plan->chain_reaches_memory)
		vector_push(&curve->levels, (struct latency_level){ "memory", 0, *last });
}

struct error *latency_measure(const struct membench_plan *plan,
			      const struct diagnostics *diagnostics, struct latency_curve *out)
{
	SCOPED(membench_buffer_unmap) struct membench_buffer buffer = { 0 };

	TRY(membench_buffer_map(plan->chain_size, ANY_NODE, &buffer));
	struct sweep sweep = { plan, diagnostics, buffer.data, out };

	choose_points(plan->chain_size, out);
	TRY(thread_group_run_alone(plan->cpus.items[0], time_points, &sweep));
	out->huge_page_percent = fmin(100, 100.0 * huge_page_bytes() / buffer.size);
	find_levels(plan, out);
	return NULL;
}

void latency_check_levels(const struct latency_curve *curve, const struct diagnostics *diagnostics)
{
	for (size_t i = 0; i + 1 < curve->levels.count; i++) {
		const struct latency_level *level = &curve->levels.items[i];

		if (level[1].typical.ns < MIN_STEP * level->typical.ns)
			note(diagnostics, NOTE_WARNING,
			     "%s seems little faster than %s, so its figure is not that of a hit; "
			     "other programs or virtual machines may be filling it",
			     level->name, level[1].name);
	}
}

void latency_curve_deinit(struct latency_curve *curve)
{
	vector_free(&curve->points);
	vector_free(&curve->levels);
}
