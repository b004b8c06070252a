// runtimes/hotspot/hotspot.h: Java's frames, in the HotSpot JVM.
#pragma once

#include "runtimes/hotspot/library.h"

extern const struct runtime_type hotspot_runtime;

// The runtime's `create`, for a libjvm.so that has already been read.
MUST_USE struct error *hotspot_create(const struct runtime_setup *setup,
				      const struct jvm_library *library, void **out);
