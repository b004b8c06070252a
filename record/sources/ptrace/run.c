#include "record/sources/ptrace/run.h"

#include <sys/param.h>

#include "base/clock.h"
#include "record/sources/ptrace/blocked.h"
#include "record/sources/ptrace/tracer.h"

// Two jobs visit every thread: polling for blocked threads (--off-cpu), and scanning for threads
// that run without giving samples. These are their shortest intervals.
#define POLL_INTERVAL (5 * NS_PER_MS)
#define SCAN_INTERVAL (50 * NS_PER_MS)

#define MAX_COST_PER_THREAD (100 * NS_PER_US)

enum {
	INTERVAL_PER_COST = 10, // So each job takes at most a tenth of the tracer's time.
	OFF_CPU_INDEX = 1 // Among the plan's events.
};

struct ptrace_run {
	struct recording *recording;
	struct tracer tracer;
	bool can_trace; // tracer_init has succeeded.
	uint64_t polled_at, next_poll, next_scan;
};

const char *ptrace_unsupported(const struct record_settings *settings)
{
	if (target_is_cpus(&settings->target) || settings->target.cpus.count)
		return "it follows processes, not CPUs";
	if (settings->events.count > 1)
		return "it samples only one event, cpu-clock";
	vector_each (event, &settings->events) {
		if (!event_counts_nanoseconds(&event->attr) || event->has_chosen_scope ||
		    event->attr.sample_period)
			return "it samples only plain cpu-clock";
	}
	return NULL;
}

static struct error *make_plan(const struct record_settings *settings,
			       const struct diagnostics *diagnostics, struct record_plan *plan)
{
	const char *reason = ptrace_unsupported(settings);
	struct rate_limit limit;

	(void)diagnostics;
	if (reason)
		return error_usage("the ptrace sampler cannot do that: %s", reason);
	rate_limit_init(&limit, settings);
	vector_push(&plan->rows,
		    (struct trace_event){
			    .name = settings->events.count ? settings->events.items[0].name
							   : "cpu-clock",
			    .flags = EVENT_COUNTS_NANOSECONDS,
			    .frequency = rate_limit_frequency(&limit),
		    });
	if (settings->off_cpu)
		vector_push(&plan->rows, plan_off_cpu_row());
	return NULL;
}

static void *create(struct recording *recording)
{
	struct ptrace_run *run = mem_zalloc(sizeof(*run));

	run->recording = recording;
	return run;
}

static struct error *seize(void *context, struct run_state *current)
{
	struct ptrace_run *run = context;
	struct recording *recording = run->recording;

	recording_start_pipeline(recording, PTRACE_SAMPLER, 0);
	TRY(tracer_init(&run->tracer, recording->settings, recording->pipeline, &current->launch));
	run->can_trace = true;
	return tracer_seize(&run->tracer);
}

static void enable_sampling(void *context)
{
	struct ptrace_run *run = context;

	run->tracer.is_sampling = true;
}

// A traced command stops within its exec, so the tracer must be served while we wait for that.
static struct error *release_command(void *context)
{
	struct ptrace_run *run = context;
	struct tracer *tracer = &run->tracer;
	struct launch *launch = tracer->launch;

	if (tracer->has_started) // The command is not traced: it only times another target.
		return launch_release(launch);
	launch_let_go(launch);
	while (!tracer->has_started && launch->pid) {
		launch_wait(launch, NO_DEADLINE);
		tracer_serve(tracer);
	}
	return tracer->has_started ? NULL : launch_await_exec(launch);
}

// When to repeat a job that began at `start` and has just ended. Its cost is capped, because the
// first visit to a thread also opens its files, and says little about later ones.
static uint64_t next_due(const struct tracer *tracer, uint64_t start, uint64_t min_interval)
{
	uint64_t cost = MIN(clock_ns(CLOCK_MONOTONIC) - start,
			    tracer->tracees.live_count * MAX_COST_PER_THREAD);

	return start + MAX(min_interval, cost * INTERVAL_PER_COST);
}

// Returns when the next one is due.
static uint64_t run_periodic_jobs(struct ptrace_run *run, uint64_t now)
{
	struct tracer *tracer = &run->tracer;
	bool polls = tracer->settings->off_cpu && tracer->is_sampling;

	if (polls && now >= run->next_poll) {
		blocked_poll(&tracer->tracees, OFF_CPU_INDEX, run->polled_at ?: now, now);
		run->polled_at = now;
		run->next_poll = next_due(tracer, now, POLL_INTERVAL);
	}
	if (now >= run->next_scan) {
		tracer_find_silent(tracer);
		run->next_scan = next_due(tracer, now, SCAN_INTERVAL);
		tracees_observe(&tracer->tracees,
				&(struct observation){ .kind = OBSERVED_NOTHING, .time = now });
	}
	return polls ? MIN(run->next_poll, run->next_scan) : run->next_scan;
}

static struct error *serve(void *context, uint64_t now, uint64_t *wake_at)
{
	struct ptrace_run *run = context;

	*wake_at = run_periodic_jobs(run, now);
	if (tracer_serve(&run->tracer))
		*wake_at = now;
	return recording_abandon(run->recording, TAKE(run->tracer.tracees.failure));
}

static struct error *leave(void *context)
{
	struct ptrace_run *run = context;

	if (run->can_trace)
		tracer_leave(&run->tracer);
	return NULL;
}

static struct error *close_run(void *context)
{
	AUTO(free) struct ptrace_run *run = context;

	tracer_deinit(&run->tracer);
	return NULL;
}

const struct sampler_type ptrace_sampler = {
	.plan = make_plan,
	.create = create,
	.measurer = {
		.open = seize,
		.enable = enable_sampling,
		.release_traced = release_command,
		.poll = serve,
		.stop = leave,
	},
	.close = close_run,
};
