// record/rotation.h: cuts one endless recording into a file for each period.
//
// The sources and the pipeline run on undisturbed, and only the writer moves to a new file.
// Observations come in order of time, so each belongs to exactly one. Every file is a run of its
// own, which starts a segment and so defines all that it uses.
//
// A write that fails costs the rest of that period, and never the recording. One thread at a time.
#pragma once

#include "record/pipeline/pipeline.h"
#include "record/settings.h"

struct rotation;

// Borrows its arguments. It points the writer at each file in turn.
MUST_USE struct error *rotation_create(const struct record_settings *settings,
				       struct writer *writer, const struct diagnostics *diagnostics,
				       struct rotation **out);
void rotation_destroy(struct rotation *rotation);
DEFINE_AUTO(struct rotation *, rotation_destroy);

// Begins the first file, before the pipeline is created for that run.
void rotation_start(struct rotation *rotation, const struct trace_run *run);
// In place of pipeline_observe.
void rotation_observe(struct rotation *rotation, struct pipeline *pipeline,
		      const struct observation *observed);
// In place of pipeline_finish. `end` describes the whole recording, which ended at `time`.
MUST_USE struct error *rotation_finish(struct rotation *rotation, struct pipeline *pipeline,
				       const struct trace_end *end, uint64_t time,
				       struct run_totals *totals);
uint64_t rotation_size(const struct rotation *rotation); // Of all the files that it has finished.
