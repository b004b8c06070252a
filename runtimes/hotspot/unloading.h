// runtimes/hotspot/unloading.h: whether what is read now was already there at a sample.
//
// The JVM frees compiled code and classes, and puts others at their addresses. It frees only what
// has stopped running, and it counts the times that it does. So while those counts stand still, all
// that ran is still in place.
#pragma once

#include "base/guard.h"

// All zeros is before the first poll.
struct unloading {
	uint64_t polled_at;
	// Whatever ran at or after these times was still there at the last poll.
	uint64_t code_kept_since, classes_kept_since;
	uint64_t one_collection_since; // Only one has unloaded classes since then.

	uint64_t class_counter; // Its address, or 0.
	uint64_t classes, code_passes; // As last read.
	uint64_t collections; // As read when `classes` last changed.
	uint64_t sweep_seen_at;
};

struct jvm;

// Reads the counts, unless the JVM has gone.
void unloading_poll(struct jvm *jvm);
