#include "record/record.h"

#include <pthread.h>
#include <string.h>
#include <sys/random.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/version.h"
#include "events/host.h"
#include "events/launch.h"
#include "record/perf/decode.h"
#include "record/perf/sampler.h"
#include "record/rank.h"
#include "record/trace_file.h"

// What lasts for the whole recording.
struct recording {
	const struct record_settings *settings;
	const struct notes *notes;
	struct inherited_state inherited;
	struct host host;
	struct plan plan;
	VECTOR(struct trace_event) events;
	byte_buffer command;
	struct trace_file output;
	struct writer *writer;
	uint32_t run_index;
	bool was_interrupted;
};

// The thread that does all the slow work.
struct worker {
	const struct recording *recording;
	struct queue *queue;
	struct pipeline *pipeline;
	const struct sampler *sampler;
	struct error *failure;
};

static void recording_deinit(struct recording *recording)
{
	writer_destroy(recording->writer);
	trace_file_close(&recording->output);
	plan_deinit(&recording->plan);
	vector_free(&recording->events);
	vector_free(&recording->command);
}

static void describe_events(struct recording *recording)
{
	vector_each (event, &recording->plan.events) {
		struct trace_event row = perf_event_row(&event->attr);

		row.name = event->name;
		vector_push(&recording->events, row);
	}
}

static void describe_command(struct recording *recording)
{
	for (char *const *word = recording->settings->command; *word; word++) {
		buffer_append(&recording->command, *word, strlen(*word) + 1);
		if (recording->settings->omit_arguments)
			break;
	}
}

static struct trace_run describe_run(const struct recording *recording,
				     const struct sampler *sampler)
{
	const struct host *host = &recording->host;
	struct trace_run run = {
		.index = recording->run_index,
		.planned = recording->settings->repeat,
		.flags = recording->plan.is_user_only ? RUN_USER_ONLY : 0,
		.start = clock_ns(CLOCK_MONOTONIC),
		.wall_start = clock_ns(CLOCK_REALTIME),
		.command = buffer_bytes(&recording->command),
		.host = host->names.nodename,
		.architecture = host->names.machine,
		.cpu_model = host->cpu_model,
		.kernel = host->names.release,
		.cpu_count = host->cpu_count,
		.recorder = "hwprof " HWPROF_VERSION,
		.sampler = "perf",
		.call_graph = recording->settings->call_graph,
		.stack_copy = sampler_stack_copy(sampler),
	};

	if (rank_of_process() != NO_RANK) {
		run.flags |= RUN_HAS_RANK;
		run.rank = rank_of_process();
	}
	if (getentropy(&run.id, sizeof(run.id)))
		run.id = run.wall_start;
	return run;
}

static struct error *name_write_failure(const struct recording *recording, struct error *err)
{
	return error_advise(
		error_wrap(err, "cannot finish %s", recording->settings->output),
		"it holds what came before; free some space, or choose another file with -o");
}

// A failure ends the recording, not the command.
static void give_up(struct worker *worker, struct error *err)
{
	worker->failure = err;
	sampler_disable(worker->sampler);
	note(worker->recording->notes, NOTE_WARNING, "recording has stopped; the command runs on");
}

static void *work(void *argument)
{
	struct worker *worker = argument;

	for (const struct observation *observed; (observed = queue_next(worker->queue));) {
		if (worker->failure) {
			if (observed->kind == OBSERVED_MAPPING)
				fd_close(&(int){ observed->mapping.fd });
			continue;
		}
		struct error *err = pipeline_observe(worker->pipeline, observed);

		if (err)
			give_up(worker, name_write_failure(worker->recording, err));
	}
	return NULL;
}

static struct trace_end describe_end(const struct launch_result *result)
{
	return (struct trace_end){
		.flags = END_HAS_STATUS | END_HAS_CPU_TIME | END_HAS_ELAPSED,
		.exit_code = result->exit_code,
		.signal = result->signal,
		.elapsed = result->elapsed,
		.user_time = result->user_time,
		.system_time = result->system_time,
	};
}

// Works on the samples of a command that has started, until it ends.
static struct error *follow(struct worker *worker, struct sampler *sampler, struct launch *launch,
			    struct launch_result *result)
{
	pthread_t thread;
	int code = pthread_create(&thread, NULL, work, worker);

	if (code)
		give_up(worker, error_system(code, "cannot start a thread"));
	launch_wait(launch, result);
	sampler_finish(sampler);
	if (!code)
		pthread_join(thread, NULL);
	return worker->failure;
}

static struct error *record_run(struct recording *recording, struct record_result *out)
{
	const struct record_settings *settings = recording->settings;
	SCOPED(launch_deinit) struct launch launch = { 0 };
	AUTO(queue_destroy) struct queue *queue = queue_create(QUEUE_BUDGET);
	AUTO(sampler_destroy) struct sampler *sampler = NULL;
	struct launch_result result;

	TRY(launch_prepare(settings->command, &recording->inherited,
			   strcmp(settings->output, "-") == 0, &launch));
	TRY(sampler_start(settings, &recording->plan, launch.pid, queue,
			  recording->run_index ? NULL : recording->notes, &sampler));

	struct pipeline_setup setup = {
		.writer = recording->writer,
		.notes = recording->notes,
		.arch = &ARCH_NATIVE,
		.run = describe_run(recording, sampler),
		.events = recording->events.items,
		.event_count = recording->events.count,
	};
	struct error *err = launch_release(&launch, &result);

	if (err) {
		out->status = result.exit_code;
		return err;
	}
	AUTO(pipeline_destroy) struct pipeline *pipeline = pipeline_create(&setup);
	struct worker worker = { recording, queue, pipeline, sampler, NULL };

	if ((err = trace_file_commit(&recording->output)))
		give_up(&worker, err);
	TRY(follow(&worker, sampler, &launch, &result));

	struct trace_end end = describe_end(&result);

	TRY(name_write_failure(recording, pipeline_finish(pipeline, &end, &out->totals)));
	recording->was_interrupted = result.interrupted;
	out->status = result.signal ? 128 + result.signal : result.exit_code;
	return NULL;
}

// A run that fails ends the repeats.
static struct error *record_runs(struct recording *recording, struct record_result *out)
{
	unsigned planned = recording->settings->repeat;

	while (recording->run_index < planned && !out->status && !recording->was_interrupted) {
		if (planned > 1)
			note(recording->notes, NOTE_PROGRESS, "run %u of %u",
			     recording->run_index + 1, planned);
		TRY(record_run(recording, out));
		recording->run_index++;
	}
	if (planned == 1)
		return NULL;
	note(recording->notes, NOTE_PROGRESS, "%s", "");
	if (out->status)
		note(recording->notes, NOTE_WARNING,
		     "run %u of %u ended with status %d, so the repeats stopped; a diff leaves "
		     "that run out",
		     recording->run_index, planned, out->status);
	return NULL;
}

struct error *record(const struct record_settings *settings, const struct notes *notes,
		     struct record_result *out)
{
	SCOPED(recording_deinit)
	struct recording recording = { .settings = settings, .notes = notes };

	*out = (struct record_result){ 0 };
	TRY(trace_file_open(settings->output, &recording.output));
	TRY(plan_make(settings, notes, &recording.plan));
	launch_take_over_signals(&recording.inherited);
	host_describe(&recording.host);
	describe_events(&recording);
	describe_command(&recording);
	recording.writer = writer_create(recording.output.fd);
	TRY(record_runs(&recording, out));
	out->size = writer_size(recording.writer);
	return NULL;
}
