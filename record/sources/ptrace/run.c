#include "record/sources/ptrace/run.h"

#include "record/sources/ptrace/rate_limit.h"
#include "record/sources/ptrace/tracer.h"
#include "record/worker.h"

struct ptrace_run {
	struct recording *recording;
	struct queue *queue;
	struct tracer *tracer;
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
	run->queue = queue_create(QUEUE_BUDGET);
	return run;
}

static struct error *seize(void *context, struct run_state *current)
{
	struct ptrace_run *run = context;
	const struct record_settings *settings = run->recording->settings;
	struct tracer_setup setup = { .settings = settings,
				      .producer = queue_add_producer(run->queue) };

	recording_start_pipeline(run->recording, PTRACE_SAMPLER, 0);
	TRY(tracer_start(&setup, &run->tracer));
	return target_is_command(&settings->target) ? tracer_adopt(run->tracer, current->launch.pid)
						    : tracer_attach(run->tracer);
}

static void enable_sampling(void *context)
{
	const struct ptrace_run *run = context;

	tracer_enable(run->tracer);
}

static struct error *start_worker(void *context)
{
	struct ptrace_run *run = context;

	run->worker = (struct worker){ .queue = run->queue, .pipeline = run->recording->pipeline };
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

	tracer_stop(TAKE(run->tracer));
	return NULL;
}

static struct error *close_run(void *context)
{
	AUTO(free) struct ptrace_run *run = context;
	struct error *err = run->has_worker ? worker_join(&run->worker) : NULL;

	queue_destroy(run->queue);
	return err;
}

const struct sampler_type ptrace_sampler = {
	.plan = make_plan,
	.create = create,
	.measurer = {
		.open = seize,
		.enable = enable_sampling,
		.launched = start_worker,
		.poll = check_worker,
		.stop = leave,
	},
	.close = close_run,
};
