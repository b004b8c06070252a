#include "record/record.h"

#include <errno.h>
#include <inttypes.h>

#include "record/sources/perf/planner.h"
#include "record/sources/perf/run.h"
#include "record/sources/ptrace/run.h"
#include "record/sources/ptrace/timer_probe.h"

#define HARM "on this kernel its timers can cut a program's reads and writes short"

static struct error *use_ptrace(struct recording *recording)
{
	const char *reason = ptrace_reason(recording->settings);

	if (reason)
		return error_usage("the ptrace sampler cannot do that: %s", reason);
	recording->uses_ptrace = true;
	ptrace_plan(recording->settings, &recording->plan);
	return NULL;
}

// Takes over the refusal.
static struct error *fall_back(struct recording *recording, struct error *refusal)
{
	const struct record_settings *settings = recording->settings;
	bool is_denied =
		refusal->code == EACCES || refusal->code == EPERM || refusal->code == ENOSYS;

	if (!is_denied || settings->sampler == SAMPLER_PERF || ptrace_reason(settings))
		return refusal;
	if (!target_is_command(&settings->target))
		return error_advise(refusal, "or try `--sampler ptrace`, which stops each thread "
					     "once, as a debugger does");
	if (!timer_probe_passes())
		return error_advise(refusal, "the ptrace sampler is no way out, as " HARM);
	AUTO(error_free) struct error *cause = refusal;

	TRY(use_ptrace(recording));
	note(recording->diagnostics, NOTE_WARNING,
	     "sampling with ptrace, so with no kernel frames, no hardware events and at most "
	     "%" PRIu64 " Hz: %s",
	     recording->plan.rows.items[0].frequency, cause->message);
	return NULL;
}

static struct error *choose_sampler(struct recording *recording)
{
	const struct record_settings *settings = recording->settings;

	if (settings->sampler != SAMPLER_PTRACE) {
		struct error *refusal =
			planner_settle(settings, recording->diagnostics, &recording->plan);

		return refusal ? fall_back(recording, refusal) : NULL;
	}
	TRY(use_ptrace(recording));
	if (!timer_probe_passes())
		note(recording->diagnostics, NOTE_WARNING,
		     "using the ptrace sampler as asked, though " HARM);
	if (settings->frequency > 2 * recording->plan.rows.items[0].frequency)
		note(recording->diagnostics, NOTE_WARNING,
		     "sampling at %" PRIu64 " Hz, the kernel's tick, which is the most that the "
		     "ptrace sampler can do",
		     recording->plan.rows.items[0].frequency);
	return NULL;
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
		TRY(recording->uses_ptrace ? ptrace_run(recording) : perf_run(recording));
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

static struct error *record_all(struct recording *recording)
{
	TRY(choose_sampler(recording));
	TRY(record_runs(recording));
	return recording_name_failure(recording, trace_file_finish(&recording->output));
}

struct error *record(const struct record_settings *settings, const struct diagnostics *diagnostics,
		     struct record_result *out)
{
	SCOPED(recording_close) struct recording recording;
	struct error *err =
		recording_open(&recording, settings, diagnostics) ?: record_all(&recording);

	*out = (struct record_result){ recording.status, recording.totals,
				       err ? 0 : writer_size(recording.writer) };
	return err;
}
