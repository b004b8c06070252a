#include "machine/membench/membench.h"

#include <string.h>

#include "machine/membench/buffer.h"
#include "machine/membench/print.h"

static struct error *measure_bandwidths(const struct membench_plan *plan,
					const struct diagnostics *diagnostics,
					struct membench_results *results)
{
	SCOPED(membench_buffer_unmap) struct membench_buffer buffer = { 0 };

	TRY(membench_buffer_map(stream_memory_size(plan->array_size), ANY_NODE, &buffer));
	for (enum stores stores = 0; stores < STORES_COUNT; stores++) {
		struct stream_job job = {
			.cpus = &plan->cpus,
			.loops = plan->kernels->loops[stores],
			.memory = buffer.data,
			.array_size = plan->array_size,
			.duration = plan->duration / STORES_COUNT,
		};

		note(diagnostics, NOTE_PROGRESS, "Bandwidth: %s stores", stores_name(stores));
		TRY(stream_measure(&job, results->bandwidths[stores]));
	}
	return NULL;
}

static struct error *measure(enum membench_part part, const struct membench_plan *plan,
			     const struct diagnostics *diagnostics,
			     struct membench_results *results)
{
	switch (part) {
	case PART_BANDWIDTH:
		return measure_bandwidths(plan, diagnostics, results);
	case PART_LATENCY:
		return latency_measure(plan, diagnostics, &results->curve);
	case PART_LOADED:
		return loaded_measure(plan, diagnostics, results->loaded);
	default:
		return nodes_measure(plan, diagnostics, &results->nodes);
	}
}

static bool has_any(const bool parts[PART_COUNT])
{
	return memchr(parts, true, PART_COUNT);
}

static struct error *choose_parts(const bool asked[PART_COUNT], const struct membench_plan *plan,
				  const struct diagnostics *diagnostics, bool out[PART_COUNT])
{
	static const char too_few[] = "latency under load needs two cores, or two CPUs given to -C";

	for (enum membench_part part = 0; part < PART_COUNT; part++)
		out[part] = asked[part] || !has_any(asked);
	if (out[PART_LOADED] && plan->cpus.count < 2) {
		if (asked[PART_LOADED])
			return error_new("%s", too_few);
		note(diagnostics, NOTE_INFO, "%s", too_few);
		out[PART_LOADED] = false;
	}
	if (!plan->arrays_reach_memory &&
	    (out[PART_BANDWIDTH] || out[PART_LOADED] || out[PART_NODES]))
		note(diagnostics, NOTE_WARNING,
		     "at this --size the caches may serve some of the traffic; "
		     "STREAM's rules ask for four times their size");
	return NULL;
}

static void warn_of_problems(const struct membench_results *results,
			     const struct diagnostics *diagnostics)
{
	if (results->bandwidths[STORES_ORDINARY][KERNEL_TRIAD].was_disturbed ||
	    results->bandwidths[STORES_NON_TEMPORAL][KERNEL_TRIAD].was_disturbed)
		note(diagnostics, NOTE_WARNING,
		     "the threads did not have their CPUs to themselves, so the bandwidth is too "
		     "low; run on an idle machine, or choose idle CPUs with -C");
	latency_check_levels(&results->curve, diagnostics);
}

static void results_deinit(struct membench_results *results)
{
	latency_curve_deinit(&results->curve);
	vector_free(&results->nodes);
}

struct error *membench_run(const struct membench_settings *settings,
			   const struct diagnostics *diagnostics, const struct output *output)
{
	SCOPED(membench_plan_deinit) struct membench_plan plan = { 0 };
	SCOPED(results_deinit) struct membench_results results = { 0 };
	struct error *err = NULL;
	bool parts[PART_COUNT];

	TRY(membench_plan_make(settings, &plan));
	TRY(choose_parts(settings->parts, &plan, diagnostics, parts));
	for (enum membench_part part = 0; part < PART_COUNT && !err; part++) {
		if (parts[part]) {
			err = measure(part, &plan, diagnostics, &results);
			results.has[part] = !err;
		}
	}
	note(diagnostics, NOTE_PROGRESS, "%s", "");
	if (has_any(results.has))
		membench_print(&plan, &results, output);
	fflush(output->file);
	warn_of_problems(&results, diagnostics);
	return err;
}
