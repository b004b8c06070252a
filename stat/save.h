// stat/save.h: keeps each run's counts in a trace, for `hwprof diff`.
#pragma once

#include "base/atomic_file.h"
#include "format/writer.h"
#include "os/host.h"
#include "stat/results.h"

// All zeros saves nothing.
struct stat_saver {
	struct atomic_file atomic_file;
	struct writer *writer;
	struct host host;
	uint32_t runs;
};

MUST_USE struct error *saver_open(struct stat_saver *saver, const char *path);
// `results` are those of one run, with a single aggregate.
void saver_add_run(struct stat_saver *saver, const struct stat_settings *settings,
		   struct bytes command, const struct results *results,
		   const struct trace_end *end);
// Only now is an earlier file replaced.
MUST_USE struct error *saver_commit(struct stat_saver *saver);
void saver_deinit(struct stat_saver *saver);
