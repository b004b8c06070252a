// record/python/finder.h: finds CPython among a process's mappings, for those who capture its
// frames. They cannot wait for the pipeline to do so. Each thread needs a finder of its own.
#pragma once

#include "base/intern.h"
#include "record/observation.h"
#include "runtimes/python/layout.h"

// Enough of a mapping to tell its file from an earlier one with the same inode.
struct examined_mapping {
	uint64_t device, inode, offset, size, path_hash;
};

// All zeros to begin with.
struct python_finder {
	INTERN(struct {
		struct examined_mapping key;
		bool has_python;
		struct python_target target; // As if the mapping were at address 0.
	}) examined;
};

void python_finder_deinit(struct python_finder *finder);

// These are false unless there is a build that hwprof knows. A file is read only the first time.
bool python_finder_in_mapping(struct python_finder *finder, const struct observation *mapping,
			      struct python_target *out);
// `maps` is the text of the thread's file in /proc. An extension module may bring in libpython
// beside the interpreter that runs, so of several this gives one that has been started.
bool python_finder_in_maps(struct python_finder *finder, uint32_t tid, const char *maps,
			   struct python_target *out);
