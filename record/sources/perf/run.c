#include "record/sources/perf/run.h"

#include "base/clock.h"
#include "record/bpf/pythons.h"
#include "record/proc_scan.h"
#include "record/sources/perf/planner.h"
#include "record/sources/perf/sampler.h"
#include "record/sources/preload/heap_source.h"
#include "record/worker.h"

struct perf_run {
	struct recording *recording;
	struct queue *queue;
	struct sampler *sampler;
	struct heap_source *heap;
	struct worker worker;
	bool has_worker;
};

static void *create(struct recording *recording)
{
	struct perf_run *perf = mem_zalloc(sizeof(*perf));

	perf->recording = recording;
	perf->queue = queue_create(recording->settings->rotate ? QUEUE_BUDGET / 3 : QUEUE_BUDGET);
	perf->heap = heap_source_create(recording, perf->queue);
	return perf;
}

struct first_scan {
	struct pipeline *pipeline;
	struct bpf_pythons pythons;
};

static void observe_directly(void *context, const struct observation *observed)
{
	struct first_scan *scan = context;

	bpf_pythons_observe(&scan->pythons, observed);
	// A failed write fails the next one too.
	error_free(pipeline_observe(scan->pipeline, observed));
}

static void scan_running_processes(const struct perf_run *perf, uint64_t tracked_since)
{
	const struct record_settings *settings = perf->recording->settings;
	struct first_scan scan = { perf->recording->pipeline,
				   { .program = sampler_program(perf->sampler) } };

	proc_scan_target(&(struct proc_scan){ observe_directly, &scan, tracked_since,
					      !settings->omit_arguments, settings->data_addresses },
			 &settings->target);
	bpf_pythons_deinit(&scan.pythons);
}

static struct error *open_events(void *context, struct run_state *run)
{
	struct perf_run *perf = context;
	struct recording *recording = perf->recording;
	const struct record_settings *settings = recording->settings;
	uint64_t tracked_since = clock_ns(CLOCK_MONOTONIC);

	if (recording->run_index)
		planner_lower_rates(&recording->plan, recording->diagnostics);
	TRY(sampler_start(settings, &recording->plan, &recording->probed_program, run->launch.pid,
			  perf->queue, recording->run_index ? NULL : recording->diagnostics,
			  &perf->sampler));
	recording->plan.bpf = sampler_bpf_use(perf->sampler);
	recording_start_pipeline(recording, "perf", sampler_stack_copy(perf->sampler));
	if (!target_is_command(&settings->target))
		scan_running_processes(perf, tracked_since);
	return heap_source_open(perf->heap, &run->launch);
}

static void enable_events(void *context)
{
	const struct perf_run *perf = context;
	const struct record_settings *settings = perf->recording->settings;

	heap_source_enable(perf->heap);
	// Otherwise the kernel enables them at the command's exec.
	if (!target_is_command(&settings->target) || settings->delay)
		sampler_switch(perf->sampler, true);
}

static struct error *start_worker(void *context)
{
	struct perf_run *perf = context;

	perf->worker = (struct worker){ .queue = perf->queue, .recording = perf->recording };
	TRY(worker_start(&perf->worker));
	perf->has_worker = true;
	return NULL;
}

static struct error *check_worker(void *context, uint64_t now, uint64_t *wake_at)
{
	const struct perf_run *perf = context;

	*wake_at = sampler_poll(perf->sampler, now);
	if (!perf->worker.has_failed)
		return NULL;
	return recording_abandon(perf->recording, error_copy(perf->worker.failure));
}

static struct error *drain_rings(void *context)
{
	struct perf_run *perf = context;

	heap_source_stop(perf->heap);
	if (perf->has_worker)
		sampler_finish(perf->sampler);
	return NULL;
}

static struct error *close_run(void *context)
{
	AUTO(free) struct perf_run *perf = context;
	struct error *err = perf->has_worker ? worker_join(&perf->worker) : NULL;

	if (perf->has_worker && !err)
		sampler_note_gaps(perf->sampler, pipeline_diagnostics(perf->recording->pipeline));
	sampler_destroy(perf->sampler);
	heap_source_destroy(perf->heap);
	queue_destroy(perf->queue);
	return err;
}

const struct sampler_type perf_sampler = {
	.plan = planner_plan,
	.create = create,
	.measurer = {
		.open = open_events,
		.enable = enable_events,
		.launched = start_worker,
		.poll = check_worker,
		.stop = drain_rings,
	},
	.close = close_run,
};
