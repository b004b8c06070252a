// record/record.h: samples a command or a target, and writes a trace of it.
#pragma once

#include "record/pipeline/pipeline.h"
#include "record/settings.h"

struct record_result {
	// The command's, as a shell gives it. After an error it is set only if that is the error.
	int status;
	struct run_totals totals;
	uint64_t size;
};

// Takes over the process's signals. Notes may come from another thread.
MUST_USE struct error *record(const struct record_settings *settings,
			      const struct diagnostics *diagnostics, struct record_result *out);
