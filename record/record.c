#include "record/record.h"

#include "record/perf/run.h"

// A run that fails ends the repeats.
static struct error *record_runs(struct recording *recording)
{
	unsigned planned = recording->settings->repeat;

	while (recording->run_index < planned && !recording->status &&
	       !recording->was_interrupted) {
		if (planned > 1)
			note(recording->notes, NOTE_PROGRESS, "run %u of %u",
			     recording->run_index + 1, planned);
		TRY(perf_run(recording));
		recording->run_index++;
	}
	if (planned == 1)
		return NULL;
	note(recording->notes, NOTE_PROGRESS, "%s", "");
	if (recording->status)
		note(recording->notes, NOTE_WARNING,
		     "run %u of %u ended with status %d, so the repeats stopped; a diff leaves "
		     "that run out",
		     recording->run_index, planned, recording->status);
	return NULL;
}

struct error *record(const struct record_settings *settings, const struct notes *notes,
		     struct record_result *out)
{
	SCOPED(recording_close) struct recording recording;
	struct error *err = recording_open(&recording, settings, notes) ?: record_runs(&recording);

	*out = (struct record_result){ recording.status, recording.totals,
				       err ? 0 : writer_size(recording.writer) };
	return err;
}
