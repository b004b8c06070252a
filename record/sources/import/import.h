// record/sources/import/import.h: converts a recording by perf or simpleperf to a trace.
#pragma once

#include "record/pipeline/pipeline.h"

// Peeks at the first bytes of a file, a pipe or a socket, without consuming them.
bool import_recognises(int fd);

// Borrows both descriptors. `symfs` may be NULL. Errors do not name the files. What is worth a
// warning goes into the trace as well.
MUST_USE struct error *import_perf_data(int input, int output, const char *symfs,
					const struct diagnostics *diagnostics,
					struct run_totals *totals);
