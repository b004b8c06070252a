// metrics/file.h: reads a group file, keeping the lines that are for one CPU family.
// docs/reference/metrics.md has the format.
#pragma once

#include "base/bytes.h"
#include "metrics/formula_set.h"
#include "metrics/gauge.h"

enum {
	MAX_METRIC_FILE = 32768
};

// The line on which one of the formulas' inputs is defined, and the `set` that it is in.
struct metric_input_position {
	unsigned line;
	unsigned set;
};

struct metric_file {
	char *summary, *about; // Or NULL.
	struct formula_set formulas;
	VECTOR(struct metric_input_position) positions; // By input.
	byte_buffer derivations; // The let, metric and verdict lines.
	bool has_skipped_lines; // They are for other CPUs.

	// A system-wide group says what it needs of a machine, and has gauges instead of events.
	char *needs; // Or NULL.
	VECTOR(struct gauge_line) gauges; // By input.
};

struct metric_machine {
	const char *family; // Or NULL.
	bool has_smt;
	const char *family_by_aliases; // Or NULL.
	long slots; // As pmu_slots gives it.
};

// `path` is for errors. `out` must be all zeros, and needs metric_file_deinit even after a failure.
MUST_USE struct error *metric_file_parse(const char *path, struct bytes content,
					 struct metric_machine machine, struct metric_file *out);
void metric_file_deinit(struct metric_file *file);
