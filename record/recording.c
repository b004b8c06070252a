#include "record/recording.h"

#include "record/rank.h"

static struct error *open_output(struct recording *recording)
{
	const struct record_settings *settings = recording->settings;

	recording->output = (struct trace_file){ .fd = -1, .earlier = -1 };
	if (!settings->rotate)
		TRY(trace_file_open(settings->output, &recording->output));
	recording->writer = writer_create(recording->output.fd);
	return settings->rotate ? rotation_create(settings, recording->writer,
						  recording->diagnostics, &recording->rotation)
				: NULL;
}

struct error *recording_open(struct recording *recording, const struct record_settings *settings,
			     const struct diagnostics *diagnostics)
{
	*recording = (struct recording){ .settings = settings, .diagnostics = diagnostics };
	TRY(open_output(recording));
	TRY(target_check(&settings->target));
	target_warn_of_refusals(&settings->target, diagnostics);
	launch_take_over_signals(&recording->inherited);
	host_describe(&recording->host);
	target_describe(&settings->target, settings->command, settings->omit_arguments,
			&recording->command);
	return NULL;
}

void recording_close(struct recording *recording)
{
	pipeline_destroy(recording->pipeline);
	rotation_destroy(recording->rotation);
	writer_destroy(recording->writer);
	trace_file_close(&recording->output);
	capture_program_unload(&recording->probed_program);
	plan_deinit(&recording->plan);
	vector_free(&recording->command);
}

static uint32_t flags_of(const struct recording *recording)
{
	const struct target *target = &recording->settings->target;

	return (recording->plan.is_user_only ? RUN_USER_ONLY : 0) |
	       (target_is_attached(target) ? RUN_ATTACHED : 0) |
	       (target_is_cpus(target) ? RUN_SYSTEM_WIDE : 0) |
	       (recording->rotation ? RUN_ROTATED : 0) |
	       (rank_of_process() != NO_RANK ? RUN_HAS_RANK : 0);
}

void recording_start_pipeline(struct recording *recording, const char *sampler, uint32_t stack_copy)
{
	const struct target *target = &recording->settings->target;
	struct trace_run run = host_begin_run(&recording->host);

	run.index = recording->run_index;
	run.planned = recording->settings->repeat;
	run.flags = flags_of(recording);
	run.rank = rank_of_process() == NO_RANK ? 0 : rank_of_process();
	run.command = buffer_bytes(&recording->command);
	run.sampler = sampler;
	run.call_graph = recording->settings->call_graph;
	run.bpf = recording->plan.bpf;
	run.stack_copy = stack_copy;
	run.metrics = recording->settings->metrics;
	if (recording->rotation)
		rotation_start(recording->rotation, &run);
	recording->pipeline = pipeline_create(&(struct pipeline_setup){
		.writer = recording->writer,
		.diagnostics = recording->diagnostics,
		.arch = &ARCH_NATIVE,
		.run = run,
		.events = recording->plan.rows.items,
		.event_count = recording->plan.rows.count,
		.sees_others = target->cgroup || target->cpus.count,
	});
}

struct error *recording_finish_run(struct recording *recording)
{
	AUTO(pipeline_destroy) struct pipeline *pipeline = TAKE(recording->pipeline);
	const struct run_state *run = &recording->run;

	pipeline_end_waits(pipeline, run->timer.ended_at);
	TRY(recording_explain(recording,
			      recording->rotation
				      ? rotation_finish(recording->rotation, pipeline, &run->end,
							run->timer.ended_at, &recording->totals)
				      : pipeline_finish(pipeline, &run->end, &recording->totals)));
	recording->status = run->status;
	recording->was_interrupted = run->launch.was_interrupted;
	return NULL;
}

struct error *recording_explain(const struct recording *recording, struct error *write_error)
{
	return error_advise(
		error_wrap(write_error, "cannot finish %s", recording->settings->output),
		"it holds what came before; free some space, or choose another file with -o");
}

struct error *recording_abandon(const struct recording *recording, struct error *write_error)
{
	if (write_error && recording->run.launch.pid)
		note(recording->diagnostics, NOTE_WARNING,
		     "recording has stopped; the command runs on");
	return recording_explain(recording, write_error);
}
