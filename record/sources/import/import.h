// record/sources/import/import.h: the perf.data source: makes a trace of a recording by perf or
// simpleperf.
#pragma once

#include "record/pipeline/pipeline.h"

// Looks at the first bytes of a file, a pipe or a socket, and leaves them there.
bool import_recognises(int fd);

// Borrows both descriptors. `symfs` may be NULL. Errors do not name the files. What is worth a
// warning goes into the trace as well.
MUST_USE struct error *import_perf_data(int input, int output, const char *symfs,
					const struct diagnostics *diagnostics,
					struct run_totals *totals);
