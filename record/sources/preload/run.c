#include "record/sources/preload/run.h"

#include "base/file.h"
#include "record/sources/preload/collector.h"
#include "record/sources/preload/injection.h"
#include "record/worker.h"

#define HEAP_SAMPLER "heap" // What a trace calls it when it has no timers.

struct ptrace_run {
	struct recording *recording;
	bool has_timers; // If not, it samples only the heap, and has no tracer either.
	struct rate_limit rate;
	struct injection injection;
	struct error *injection_failure;

	struct queue *queue;
	struct tracer *tracer;
	struct collector *collector; // NULL if no program has the library.
	struct worker worker;
	bool has_worker;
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
	if (settings_ask_only_for_heap(settings))
		return NULL;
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

// The command's environment must be ready before its process is made.
static void *create(struct recording *recording)
{
	struct ptrace_run *run = mem_zalloc(sizeof(*run));

	run->recording = recording;
	run->queue = queue_create(QUEUE_BUDGET);
	run->has_timers = !settings_ask_only_for_heap(recording->settings);
	rate_limit_init(&run->rate, recording->settings);
	// The library would follow the command's children.
	if (target_is_command(&recording->settings->target) &&
	    !recording->settings->target.excludes_children)
		run->injection_failure = injection_open(&run->injection, recording->settings,
							run->has_timers ? &run->rate : NULL);
	recording->inherited.environment = run->injection.environment;
	recording->inherited.allows_tracing = run->has_timers && !run->injection.environment;
	return run;
}

static struct error *trace_command(const struct ptrace_run *run, const struct launch *launch)
{
	const struct diagnostics *diagnostics = pipeline_diagnostics(run->recording->pipeline);

	if (run->injection_failure)
		note(diagnostics, NOTE_WARNING,
		     "tracing the command, which can slow it and cut its calls short, because "
		     "hwprof's library cannot be used: %s",
		     run->injection_failure->message);
	if (run->injection.command_kind == PROGRAM_PRIVILEGED) {
		note(diagnostics, NOTE_WARNING, "%s %s", path_base(launch->name),
		     omission_text(OMITTED_PRIVILEGED));
		return NULL;
	}
	return tracer_adopt(run->tracer, launch->pid);
}

static struct error *open_run(void *context, struct run_state *current)
{
	struct ptrace_run *run = context;
	const struct record_settings *settings = run->recording->settings;
	struct tracer_setup tracing = { .settings = settings,
					.producer = run->has_timers ? queue_add_producer(run->queue)
								    : NULL };
	struct producer *producer = run->injection.environment || !run->has_timers
					    ? queue_add_producer(run->queue)
					    : NULL;

	recording_start_pipeline(run->recording, run->has_timers ? PTRACE_SAMPLER : HEAP_SAMPLER,
				 0);
	if (settings->heap_interval) {
		TRY(error_wrap(TAKE(run->injection_failure), "cannot sample the heap"));
		injection_warn_of_unseen_heap(&run->injection, current->launch.name,
					      pipeline_diagnostics(run->recording->pipeline));
	}
	if (run->has_timers)
		TRY(tracer_start(&tracing, &run->tracer));
	if (!target_is_command(&settings->target))
		return tracer_attach(run->tracer);
	if (!producer)
		return trace_command(run, &current->launch);
	return collector_start(
		&(struct translator_setup){ settings, producer, run->tracer,
					    run->has_timers ? rate_limit_period(&run->rate) : 0,
					    run->injection.inbox.connection.segment,
					    .command = current->launch.pid },
		&run->injection.inbox, &run->collector);
}

static void enable_sampling(void *context)
{
	const struct ptrace_run *run = context;

	if (run->tracer)
		tracer_enable(run->tracer);
	if (run->collector)
		collector_enable(run->collector);
}

static struct error *start_worker(void *context)
{
	struct ptrace_run *run = context;

	run->worker = (struct worker){ .queue = run->queue, .recording = run->recording };
	TRY(worker_start(&run->worker));
	run->has_worker = true;
	return NULL;
}

static struct error *check_worker(void *context, uint64_t now, uint64_t *wake_at)
{
	const struct ptrace_run *run = context;

	(void)now;
	*wake_at = NO_DEADLINE;
	if (!run->worker.has_failed)
		return NULL;
	return recording_abandon(run->recording, error_copy(run->worker.failure));
}

static struct error *leave(void *context)
{
	struct ptrace_run *run = context;

	collector_stop(TAKE(run->collector));
	tracer_stop(TAKE(run->tracer));
	return NULL;
}

static struct error *close_run(void *context)
{
	AUTO(free) struct ptrace_run *run = context;
	struct error *err = run->has_worker ? worker_join(&run->worker) : NULL;

	queue_destroy(run->queue);
	run->recording->inherited.environment = NULL;
	injection_close(&run->injection);
	error_free(run->injection_failure);
	return err;
}

const struct sampler_type ptrace_sampler = {
	.plan = make_plan,
	.create = create,
	.measurer = {
		.open = open_run,
		.enable = enable_sampling,
		.launched = start_worker,
		.poll = check_worker,
		.stop = leave,
		.avoids_perf_events = true,
	},
	.close = close_run,
};
