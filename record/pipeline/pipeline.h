// record/pipeline/pipeline.h: makes one run of a trace from observations in order of time,
// whichever source they come from. One thread at a time.
#pragma once

#include "base/diagnostics.h"
#include "format/writer.h"
#include "record/capture_host.h"
#include "record/observation.h"
#include "record/stack_tops.h"

struct run_totals {
	uint64_t samples, complete_stacks, shortened_stacks;
	uint64_t losses[LOSS_KIND_LIMIT];
	// These decide what would help against losses.
	bool used_timers, has_frequency;
	uint32_t rights;
};

// The pipeline borrows everything in it.
struct pipeline_setup {
	struct writer *writer;
	const struct diagnostics *diagnostics;
	const struct arch *arch;
	struct capture_host capture;
	struct trace_run run;
	const struct trace_event *events;
	size_t event_count;
	bool sees_others; // Switches come also from threads that are not being sampled.
	size_t segment_size; // Definitions after which a new segment starts; 0 for the default.
};

struct pipeline;

struct pipeline *pipeline_create(const struct pipeline_setup *setup);
void pipeline_destroy(struct pipeline *pipeline);
DEFINE_AUTO(struct pipeline *, pipeline_destroy);

// From now on, keeps that table up to date. Borrows it.
void pipeline_report_stack_tops(struct pipeline *pipeline, struct stack_tops *tops);

// Whether a language runtime has lately found new functions, whose names are in its memory only for
// as long as they live.
bool pipeline_is_in_hurry(const struct pipeline *pipeline, uint64_t time);

// For warnings that the trace should keep.
const struct diagnostics *pipeline_diagnostics(struct pipeline *pipeline);

// Fails only if the trace cannot be written.
MUST_USE struct error *pipeline_observe(struct pipeline *pipeline,
					const struct observation *observed);
// Counts the waits that are still in progress, up to that time.
void pipeline_end_waits(struct pipeline *pipeline, uint64_t time);
// These two end the run at a time that the observations have reached, and go on with another.
// Between them, the writer may be moved to a new file.
void pipeline_end_period(struct pipeline *pipeline, uint64_t time);
void pipeline_begin_period(struct pipeline *pipeline, const struct trace_run *run);
// Ends the run; with no `end`, it stays unfinished. Adds the run's figures to the totals.
MUST_USE struct error *pipeline_finish(struct pipeline *pipeline, const struct trace_end *end,
				       struct run_totals *totals);
