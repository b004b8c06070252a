#include "machine/membench/membench.h"

#include <string.h>

#include "machine/membench/arena.h"
#include "machine/membench/print.h"

static struct error *measure_bandwidths(const struct membench_plan *plan, const struct notes *notes,
					struct membench_results *results)
{
	SCOPED(arena_unmap) struct arena arena = { 0 };

	TRY(arena_map(stream_memory_size(plan->array_size), ANY_NODE, &arena));
	for (enum stores stores = 0; stores < STORES_COUNT; stores++) {
		struct stream_job job = {
			.cpus = &plan->cpus,
			.loops = plan->kernels->loops[stores],
			.memory = arena.data,
			.array_size = plan->array_size,
			.duration = plan->duration / STORES_COUNT,
		};

		note(notes, NOTE_PROGRESS, "Bandwidth: %s stores", stores_name(stores));
		TRY(stream_measure(&job, results->bandwidths[stores]));
	}
	return NULL;
}

static struct error *measure(enum membench_part part, const struct membench_plan *plan,
			     const struct notes *notes, struct membench_results *results)
{
	switch (part) {
	case PART_BANDWIDTH:
		return measure_bandwidths(plan, notes, results);
	case PART_LATENCY:
		return latency_measure(plan, notes, &results->curve);
	case PART_LOADED:
		return loaded_measure(plan, notes, results->loaded);
	default:
		return nodes_measure(plan, notes, &results->nodes);
	}
}

static bool has_any(const bool parts[PART_COUNT])
{
	return memchr(parts, true, PART_COUNT);
}

static struct error *choose_parts(const bool asked[PART_COUNT], const struct membench_plan *plan,
				  const struct notes *notes, bool out[PART_COUNT])
{
	static const char too_few[] = "latency under load needs two cores, or two CPUs given to -C";

	for (enum membench_part part = 0; part < PART_COUNT; part++)
		out[part] = asked[part] || !has_any(asked);
	if (out[PART_LOADED] && plan->cpus.count < 2) {
		if (asked[PART_LOADED])
			return error_new("%s", too_few);
		note(notes, NOTE_INFO, "%s", too_few);
		out[PART_LOADED] = false;
	}
	if (!plan->arrays_reach_memory &&
	    (out[PART_BANDWIDTH] || out[PART_LOADED] || out[PART_NODES]))
		note(notes, NOTE_WARNING,
		     "at this --size the caches may serve some of the traffic; "
		     "STREAM's rules ask for four times their size");
	return NULL;
}

static void warn_of_doubts(const struct membench_results *results, const struct notes *notes)
{
	if (results->bandwidths[STORES_ORDINARY][KERNEL_TRIAD].was_disturbed ||
	    results->bandwidths[STORES_NON_TEMPORAL][KERNEL_TRIAD].was_disturbed)
		note(notes, NOTE_WARNING,
		     "the threads did not have their CPUs to themselves, so the bandwidth is too "
		     "low; run on an idle machine, or choose idle CPUs with -C");
	latency_check_levels(&results->curve, notes);
}

static void results_deinit(struct membench_results *results)
{
	latency_curve_deinit(&results->curve);
	vector_free(&results->nodes);
}

struct error *membench_run(const struct membench_settings *settings, const struct notes *notes,
			   const struct output *output)
{
	SCOPED(membench_plan_deinit) struct membench_plan plan = { 0 };
	SCOPED(results_deinit) struct membench_results results = { 0 };
	struct error *err = NULL;
	bool parts[PART_COUNT];

	TRY(membench_plan_make(settings, &plan));
	TRY(choose_parts(settings->parts, &plan, notes, parts));
	for (enum membench_part part = 0; part < PART_COUNT && !err; part++) {
		if (parts[part]) {
			err = measure(part, &plan, notes, &results);
			results.has[part] = !err;
		}
	}
	note(notes, NOTE_PROGRESS, "%s", "");
	if (has_any(results.has))
		membench_print(&plan, &results, output);
	fflush(output->file);
	warn_of_doubts(&results, notes);
	return err;
}
