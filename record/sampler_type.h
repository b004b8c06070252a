// record/sampler_type.h: what record.c needs of a sampler. Each folder of record/sources/ that
// samples a live program defines one of these.
#pragma once

#include "os/run_loop.h"
#include "record/recording.h"

struct sampler_type {
	// Once for a recording: decides what will be sampled, or refuses the settings.
	struct error *(*plan)(const struct record_settings *settings,
			      const struct diagnostics *diagnostics, struct record_plan *out);

	// The rest is for each run. `create` makes the context of the measurer, whose `open` must
	// call recording_start_pipeline.
	void *(*create)(struct recording *recording);
	struct measurer_ops measurer;
	// Waits until the pipeline has had all samples, and frees the context. Fails if the trace
	// could not be written.
	struct error *(*close)(void *context);
};
