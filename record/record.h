// record/record.h: samples a command or a target, and writes a trace of it.
#pragma once

#include "record/pipeline/pipeline.h"
#include "record/settings.h"

struct record_result {
	// The command's exit status, as a shell gives it. After an error it is 0, unless the error
	// is that the command could not start.
	int status;
	struct run_totals totals;
	uint64_t size;
};

// Takes over the process's signals. `diagnostics` may be called from another thread.
MUST_USE struct error *record(const struct record_settings *settings,
			      const struct diagnostics *diagnostics, struct record_result *out);
