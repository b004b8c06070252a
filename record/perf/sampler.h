// record/perf/sampler.h: the perf_event source. It opens a plan's events on a process, and feeds a
// queue from two threads that do nothing slow: one for samples, and the tracker's.
#pragma once

#include <sys/types.h>

#include "record/perf/plan.h"
#include "record/queue.h"

struct sampler;

// Sampling begins when the process execs, and covers its threads and children. Borrows the plan.
MUST_USE struct error *sampler_start(const struct record_settings *settings,
				     const struct plan *plan, pid_t pid, struct queue *queue,
				     const struct notes *notes, struct sampler **out);
void sampler_destroy(struct sampler *sampler);
DEFINE_AUTO(struct sampler *, sampler_destroy);

uint32_t sampler_stack_copy(const struct sampler *sampler); // Bytes asked for with each sample.

void sampler_disable(const struct sampler *sampler); // From any thread.
void sampler_finish(struct sampler *sampler); // Drains the rings, and closes the feeds.
