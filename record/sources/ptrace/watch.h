// record/sources/ptrace/watch.h: the tracer's work that no stop prompts. It visits every thread
// now and then, and stops those that need it, at a moment when that does the least harm.
#pragma once

#include "record/sources/ptrace/tracing.h"

uint64_t watch_poll(struct tracing *tracing); // Returns when the next poll is due.
void watch_leave(struct tracing *tracing); // Removes the timers.
