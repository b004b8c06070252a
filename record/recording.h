// record/recording.h: what lasts for a whole recording, however many runs it has.
#pragma once

#include "os/host.h"
#include "os/run_loop.h"
#include "record/bpf/program.h"
#include "record/pipeline/pipeline.h"
#include "record/plan.h"
#include "record/rotation.h"
#include "record/trace_file.h"

struct recording {
	const struct record_settings *settings;
	const struct diagnostics *diagnostics;
	struct inherited_state inherited;
	struct host host;
	const struct sampler_type *sampler;
	struct record_plan plan;
	struct capture_program probed_program; // If choosing the sampler took loading it.
	byte_buffer command; // The command line to store, or the target's options.
	struct trace_file output;
	struct rotation *rotation; // In place of that, or NULL.
	struct writer *writer;

	uint32_t run_index;
	struct run_state run; // The current one.
	struct pipeline *pipeline; // Of the current run, once its sampler has started it.
	struct run_totals totals;
	int status; // Of the latest command, as a shell gives it.
	bool was_interrupted;
};

// Takes over the process's signals. Needs recording_close in any case.
MUST_USE struct error *recording_open(struct recording *recording,
				      const struct record_settings *settings,
				      const struct diagnostics *diagnostics);
void recording_close(struct recording *recording);

// Sets `pipeline`, for a run that starts now. `stack_copy` is the bytes that each sample copies.
void recording_start_pipeline(struct recording *recording, const char *sampler,
			      uint32_t stack_copy);
// Ends the run in the trace, once run_loop has succeeded and the sampler is closed.
MUST_USE struct error *recording_finish_run(struct recording *recording);

// Adds the file's name and a remedy to an error from writing the trace. Passes NULL through.
MUST_USE struct error *recording_explain(const struct recording *recording,
					 struct error *write_error);
// The same during a run, when it also warns that the command goes on without being recorded.
MUST_USE struct error *recording_abandon(const struct recording *recording,
					 struct error *write_error);
