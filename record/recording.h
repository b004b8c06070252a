// record/recording.h: what lasts for a whole recording, however many runs it has.
#pragma once

#include "os/host.h"
#include "os/launch.h"
#include "os/run_timer.h"
#include "record/pipeline/pipeline.h"
#include "record/plan.h"
#include "record/trace_file.h"

struct recording {
	const struct record_settings *settings;
	const struct diagnostics *diagnostics;
	struct inherited_state inherited;
	struct host host;
	bool uses_ptrace;
	struct plan plan;
	byte_buffer command; // Or the target's options.
	struct trace_file output;
	struct writer *writer;

	uint32_t run_index;
	struct run_totals totals;
	int status; // Of the latest command, as a shell gives it.
	bool was_interrupted;
};

// Takes over the process's signals. Needs recording_close in any case.
MUST_USE struct error *recording_open(struct recording *recording,
				      const struct record_settings *settings,
				      const struct diagnostics *diagnostics);
void recording_close(struct recording *recording);

// For a run that starts now.
struct pipeline_setup recording_describe_run(const struct recording *recording, const char *sampler,
					     uint32_t stack_copy);
// After a failure, which does not end the command.
void recording_note_stop(const struct recording *recording, const struct launch *launch);
// Once any command has ended.
MUST_USE struct error *recording_finish_run(struct recording *recording, struct pipeline *pipeline,
					    const struct run_timer *run_timer);
MUST_USE struct error *recording_name_failure(const struct recording *recording,
					      struct error *write_error);
