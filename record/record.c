#include "record/record.h"

#include <inttypes.h>
#include <string.h>

#include "events/open.h"
#include "preload/program.h"
#include "record/mapped_file.h"
#include "record/python/expected.h"
#include "record/sources/perf/run.h"
#include "record/sources/preload/run.h"
#include "record/sources/ptrace/timer_probe.h"

#define TIMER_HAZARD "on this kernel its timers can cut a program's reads and writes short"

static struct error *use_sampler(struct recording *recording, const struct sampler_type *type)
{
	plan_deinit(&recording->plan);
	recording->plan = (struct record_plan){ 0 };
	recording->sampler = type;
	TRY(type->plan(recording->settings, recording->diagnostics, &recording->plan));
	if (recording->settings->heap_interval)
		plan_add_heap_rows(&recording->plan, recording->settings->heap_interval);
	return NULL;
}

static bool needs_perf_events(const struct record_settings *settings)
{
	return settings->branch_filter || settings->data_addresses || settings->latencies;
}

// `refusal` is why perf_event_open failed. It is returned, or else freed.
static struct error *fall_back_to_ptrace(struct recording *recording, struct error *refusal)
{
	const struct record_settings *settings = recording->settings;

	if (!event_is_denied(refusal->code) || settings->sampler == SAMPLER_PERF ||
	    ptrace_unsupported(settings) || needs_perf_events(settings))
		return refusal;
	if (!target_is_command(&settings->target))
		return error_advise(refusal, "or try `--sampler ptrace`, which stops each thread "
					     "once, as a debugger does");
	if (!timer_probe_passes())
		return error_advise(
			refusal, "the ptrace sampler is not used instead, because " TIMER_HAZARD);
	AUTO(error_free) struct error *cause = refusal;

	TRY(use_sampler(recording, &ptrace_sampler));
	note(recording->diagnostics, NOTE_WARNING,
	     "sampling with ptrace, so with no kernel frames, no hardware events and at most "
	     "%" PRIu64 " Hz: %s",
	     recording->plan.rows.items[0].frequency, cause->message);
	return NULL;
}

// Without BPF, only the ptrace sampler can capture Python's frames. Returns why there is no BPF, if
// that sampler is to be used for them. Otherwise NULL.
static const char *python_needs_ptrace(struct recording *recording)
{
	const struct record_settings *settings = recording->settings;

	if (settings->sampler != SAMPLER_AUTO || settings->call_graph != CALL_GRAPH_UNWIND ||
	    settings->stack_copy || ptrace_unsupported(settings) || needs_perf_events(settings) ||
	    !python_is_expected(settings))
		return NULL;
	const char *obstacle = bpf_obstacle(&recording->probed_program);

	return obstacle && timer_probe_passes() ? obstacle : NULL;
}

static struct error *use_ptrace_for_python(struct recording *recording, const char *obstacle)
{
	TRY(use_sampler(recording, &ptrace_sampler));
	note(recording->diagnostics, NOTE_INFO,
	     "sampling with ptrace to capture Python's frames, so with no kernel frames and at "
	     "most %" PRIu64
	     " Hz: perf events need BPF for them, %s; `--sampler perf` records native "
	     "frames only",
	     recording->plan.rows.items[0].frequency, obstacle);
	return NULL;
}

static struct error *choose_sampler(struct recording *recording)
{
	const struct record_settings *settings = recording->settings;

	if (settings_ask_only_for_heap(settings))
		return use_sampler(recording,
				   &ptrace_sampler); // Without its timers and its tracer.
	const char *obstacle = python_needs_ptrace(recording);

	if (obstacle)
		return use_ptrace_for_python(recording, obstacle);
	if (settings->sampler != SAMPLER_PTRACE) {
		struct error *refusal = use_sampler(recording, &perf_sampler);

		return refusal ? fall_back_to_ptrace(recording, refusal) : NULL;
	}
	if (needs_perf_events(settings))
		return error_usage("-b, -j, -d and -W need perf events; leave out --sampler");
	TRY(use_sampler(recording, &ptrace_sampler));
	if (!timer_probe_passes())
		note(recording->diagnostics, NOTE_WARNING,
		     "using the ptrace sampler as asked, though " TIMER_HAZARD);
	if (settings->frequency > 2 * recording->plan.rows.items[0].frequency)
		note(recording->diagnostics, NOTE_WARNING,
		     "sampling at %" PRIu64 " Hz, the kernel's tick, which is the most that the "
		     "ptrace sampler can do",
		     recording->plan.rows.items[0].frequency);
	return NULL;
}

static struct error *commit_output(void *trace_file)
{
	return trace_file_commit(trace_file);
}

static struct error *record_run(struct recording *recording)
{
	// An earlier trace is replaced only when the command has started.
	static const struct measurer_ops output_ops = { .launched = commit_output };
	const struct record_settings *settings = recording->settings;
	const struct sampler_type *type = recording->sampler;
	void *sampler = type->create(recording);
	const struct measurer measurers[] = {
		{ &output_ops, &recording->output },
		{ &type->measurer, sampler },
		settings->extra,
	};
	struct run_setup setup = {
		.command = settings->command,
		.target = &settings->target,
		.delay = settings->delay,
		.duration = settings->duration,
		.inherited = &recording->inherited,
		.output_to_stderr = strcmp(settings->output, "-") == 0,
		.measurers = measurers,
		.measurer_count = ARRAY_SIZE(measurers) - !settings->extra.ops,
	};
	struct error *err = run_loop(&setup, &recording->run);

	if (err)
		recording->status = recording->run.status;
	TRY(error_first(err, recording_explain(recording, type->close(sampler))));
	return recording_finish_run(recording);
}

// A run that fails ends the repeats.
static struct error *record_runs(struct recording *recording)
{
	unsigned planned = recording->settings->repeat;

	while (recording->run_index < planned && !recording->status &&
	       !recording->was_interrupted) {
		if (planned > 1)
			note(recording->diagnostics, NOTE_PROGRESS, "run %u of %u",
			     recording->run_index + 1, planned);
		TRY(record_run(recording));
		recording->run_index++;
	}
	if (planned == 1)
		return NULL;
	note(recording->diagnostics, NOTE_PROGRESS, "%s", "");
	if (recording->status)
		note(recording->diagnostics, NOTE_WARNING,
		     "run %u of %u ended with status %d, so the repeats stopped; a diff leaves "
		     "that run out",
		     recording->run_index, planned, recording->status);
	return NULL;
}

static void wait_if_command_is_new(const struct record_settings *settings)
{
	char buffer[PATH_MAX];
	const char *path = *settings->command ? program_search(*settings->command, buffer) : NULL;

	if (path)
		mapped_file_wait_if_new(path);
}

static struct error *record_all(struct recording *recording)
{
	TRY(choose_sampler(recording));
	wait_if_command_is_new(recording->settings);
	TRY(record_runs(recording));
	if (recording->rotation)
		return NULL;
	return recording_explain(recording, trace_file_finish(&recording->output));
}

struct error *record(const struct record_settings *settings, const struct diagnostics *diagnostics,
		     struct record_result *out)
{
	SCOPED(recording_close) struct recording recording;
	struct error *err =
		recording_open(&recording, settings, diagnostics) ?: record_all(&recording);

	*out = (struct record_result){ recording.status, recording.totals, 0 };
	if (!err)
		out->size = recording.rotation ? rotation_size(recording.rotation)
					       : writer_size(recording.writer);
	return err;
}
