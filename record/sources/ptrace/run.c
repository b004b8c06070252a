#include "record/sources/ptrace/run.h"

#include <pthread.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "os/run_timer.h"
#include "record/sources/ptrace/blocked.h"
#include "record/sources/ptrace/tracer.h"

// The least times between two looks at every thread. With many threads they grow, so that looking
// takes no more than a tenth of the tracer's time.
#define BLOCKED_INTERVAL (5 * NS_PER_MS)
#define SILENT_INTERVAL (50 * NS_PER_MS)

#define MOST_WORK_PER_THREAD (100 * NS_PER_US)

enum {
	WORK_ONCE_IN = 10,
	OFF_CPU_INDEX = 1
};

struct session {
	struct recording *recording;
	struct launch launch;
	struct tracer tracer;
	struct run_timer run_timer;
	uint64_t looked_at, next_poll, next_scan;
	struct error *failure;
};

const char *ptrace_reason(const struct record_settings *settings)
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

void ptrace_plan(const struct record_settings *settings, struct plan *plan)
{
	struct rate_limit rate_limit;

	rate_limit_init(&rate_limit, settings);
	plan_deinit(plan);
	*plan = (struct plan){ 0 };
	vector_push(&plan->rows,
		    (struct trace_event){
			    .name = settings->events.count ? settings->events.items[0].name
							   : "cpu-clock",
			    .flags = EVENT_COUNTS_NANOSECONDS,
			    .frequency = rate_limit_frequency(&rate_limit),
		    });
	if (settings->off_cpu)
		vector_push(&plan->rows, plan_off_cpu_row());
}

// Not for longer than the threads warrant: a first look at one also reads its files.
static uint64_t after_rest(const struct tracer *tracer, uint64_t start, uint64_t least)
{
	uint64_t work = MIN(clock_ns(CLOCK_MONOTONIC) - start,
			    tracer->tracees.live_count * MOST_WORK_PER_THREAD);

	return start + MAX(least, work * WORK_ONCE_IN);
}

// Returns when more will be due.
static uint64_t do_rounds(struct session *session)
{
	struct tracer *tracer = &session->tracer;
	bool looks = tracer->settings->off_cpu && tracer->is_sampling;
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (looks && now >= session->next_poll) {
		blocked_poll(&tracer->tracees, OFF_CPU_INDEX, session->looked_at ?: now, now);
		session->looked_at = now;
		session->next_poll = after_rest(tracer, now, BLOCKED_INTERVAL);
	}
	if (now >= session->next_scan) {
		tracer_find_silent(tracer);
		session->next_scan = after_rest(tracer, now, SILENT_INTERVAL);
		tracees_observe(&tracer->tracees,
				&(struct observation){ .kind = OBSERVED_NOTHING, .time = now });
	}
	return looks ? MIN(session->next_poll, session->next_scan) : session->next_scan;
}

static void run_loop(struct session *session)
{
	struct tracer *tracer = &session->tracer;
	struct launch *launch = &session->launch;
	bool has_command = launch->name;

	for (uint64_t next_check = 0; !tracer->tracees.failure;) {
		bool is_urgent = has_command ? !launch->pid : launch->was_interrupted;

		if (is_urgent || clock_ns(CLOCK_MONOTONIC) >= next_check) {
			enum run_timer_change change =
				run_timer_check(&session->run_timer, &next_check);

			if (change == RUN_TIMER_ENDS)
				return;
			tracer->is_sampling |= change == RUN_TIMER_BEGINS;
		}
		uint64_t next_round = do_rounds(session);

		launch_wait(launch, tracer_serve(tracer) || (has_command && !launch->pid)
					    ? 0
					    : MIN(next_check, next_round));
	}
	recording_note_stop(session->recording, launch);
}

// A traced command cannot say that its exec has worked until the tracer lets it go on.
static struct error *start_command(struct session *session)
{
	struct launch *launch = &session->launch;

	if (session->tracer.has_started)
		return launch->pid ? launch_release(launch) : NULL;
	launch_let_go(launch);
	while (!session->tracer.has_started && launch->pid) {
		launch_wait(launch, NO_DEADLINE);
		tracer_serve(&session->tracer);
	}
	return session->tracer.has_started ? NULL : launch_await_exec(launch);
}

static struct error *trace(struct session *session)
{
	struct recording *recording = session->recording;

	TRY(tracer_seize(&session->tracer));
	session->tracer.is_sampling = !recording->settings->delay;

	struct error *err = start_command(session);

	if (err) {
		recording->status = launch_status(&session->launch.result);
		return err;
	}
	run_timer_init(&session->run_timer, schedule_of(recording->settings), &session->launch);
	TRY(trace_file_commit(&recording->output));
	run_loop(session);
	return recording_name_failure(recording, TAKE(session->tracer.tracees.failure));
}

static void *trace_and_leave(void *argument)
{
	struct session *session = argument;

	session->failure = trace(session);
	tracer_leave(&session->tracer);
	return NULL;
}

static struct error *trace_on_own_thread(struct session *session)
{
	pthread_t thread;

	session->launch.is_reaped_elsewhere = true;
	launch_defer_stops(target_is_command(&session->recording->settings->target));
	int code = pthread_create(&thread, NULL, trace_and_leave, session);

	if (!code)
		pthread_join(thread, NULL);
	launch_defer_stops(false);
	session->launch.is_reaped_elsewhere = false;
	return code ? error_system(code, "cannot start a thread") : session->failure;
}

struct error *ptrace_run(struct recording *recording)
{
	const struct record_settings *settings = recording->settings;
	struct pipeline_setup setup = recording_describe_run(recording, PTRACE_SAMPLER, 0);
	AUTO(pipeline_destroy) struct pipeline *pipeline = pipeline_create(&setup);
	struct session session = { .recording = recording };
	struct error *err = tracer_init(&session.tracer, settings, pipeline, &session.launch);

	if (!err && settings->command[0])
		err = launch_prepare(settings->command, &recording->inherited,
				     strcmp(settings->output, "-") == 0, &session.launch);
	if (!err)
		err = trace_on_own_thread(&session);
	tracer_deinit(&session.tracer);
	if (!err)
		run_timer_dismiss_command(&session.run_timer);
	launch_deinit(&session.launch);
	return err ?: recording_finish_run(recording, pipeline, &session.run_timer);
}
