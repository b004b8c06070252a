#include "record/sources/perf/run.h"

#include <string.h>

#include "base/clock.h"
#include "os/run_timer.h"
#include "record/proc_scan.h"
#include "record/sources/perf/sampler.h"
#include "record/worker.h"

static void observe_at_once(void *pipeline, const struct observation *observed)
{
	error_free(pipeline_observe(pipeline, observed)); // A failed write fails the next one too.
}

// A failure ends the recording, not the command.
static void run_loop(const struct recording *recording, const struct sampler *sampler,
		     const struct worker *worker, struct run_timer *run_timer)
{
	bool starts_by_itself =
		target_is_command(&recording->settings->target) && !recording->settings->delay;
	uint64_t next_check;

	for (enum run_timer_change change;
	     (change = run_timer_check(run_timer, &next_check)) != RUN_TIMER_ENDS;) {
		if (worker->has_failed) {
			recording_note_stop(recording, run_timer->launch);
			return;
		}
		if (change == RUN_TIMER_BEGINS && !starts_by_itself)
			sampler_switch(sampler, true);
		else
			launch_wait(run_timer->launch, next_check);
	}
}

// From the moment that any command has started.
static struct error *follow(struct recording *recording, struct sampler *sampler,
			    struct worker *worker, struct run_timer *run_timer)
{
	TRY(trace_file_commit(&recording->output));
	TRY(worker_start(worker));
	run_loop(recording, sampler, worker, run_timer);
	sampler_finish(sampler);
	run_timer_dismiss_command(run_timer);
	return recording_name_failure(recording, worker_join(worker));
}

struct error *perf_run(struct recording *recording)
{
	const struct record_settings *settings = recording->settings;
	bool is_command = target_is_command(&settings->target);
	SCOPED(launch_deinit) struct launch launch = { 0 };
	AUTO(queue_destroy) struct queue *queue = queue_create(QUEUE_BUDGET);
	AUTO(sampler_destroy) struct sampler *sampler = NULL;
	uint64_t tracked_since = clock_ns(CLOCK_MONOTONIC);
	struct run_timer run_timer;

	if (settings->command[0])
		TRY(launch_prepare(settings->command, &recording->inherited,
				   strcmp(settings->output, "-") == 0, &launch));
	TRY(sampler_start(settings, &recording->plan, launch.pid, queue,
			  recording->run_index ? NULL : recording->diagnostics, &sampler));

	struct pipeline_setup setup =
		recording_describe_run(recording, "perf", sampler_stack_copy(sampler));
	AUTO(pipeline_destroy) struct pipeline *pipeline = pipeline_create(&setup);
	struct worker worker = { .queue = queue, .pipeline = pipeline };

	if (!is_command)
		proc_scan_target(&(struct proc_scan){ observe_at_once, pipeline, tracked_since,
						      !settings->omit_arguments },
				 &settings->target);
	// Before a command that is among what is sampled, so that its start is not missed.
	if (!is_command && !settings->delay)
		sampler_switch(sampler, true);

	struct error *err = launch.pid ? launch_release(&launch) : NULL;

	if (err) {
		recording->status = launch_status(&launch.result);
		return err;
	}
	run_timer_init(&run_timer, schedule_of(settings), &launch);
	err = follow(recording, sampler, &worker, &run_timer);
	launch_deinit(&launch);
	TRY(err);
	sampler_warn_of_sharing(sampler, pipeline_diagnostics(pipeline));
	return recording_finish_run(recording, pipeline, &run_timer);
}
