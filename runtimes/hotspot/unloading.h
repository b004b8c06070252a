// runtimes/hotspot/unloading.h: whether what is read now was already there at a sample.
//
// The JVM frees compiled code and classes, and puts others at their addresses. It frees only what
// has stopped running, and only in passes that it counts. So while those counts stand still, all
// that ran is still in place.
#pragma once

#include "runtimes/hotspot/jvm.h"

// Reads the counts, unless the JVM has gone.
void unloading_poll(struct jvm *jvm);

// True if nothing that ran at that time had been freed at the last poll.
static inline bool nothing_unloaded_since(const struct jvm *jvm, uint64_t time)
{
	return time >= jvm->unloading.none_since;
}
