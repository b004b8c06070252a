// runtimes/hotspot/hotspot.h: Java's frames, in the HotSpot JVM.
#pragma once

#include "runtimes/runtime.h"

extern const struct runtime_type hotspot_runtime;
