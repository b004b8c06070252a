// record/sources/perf/sampler.h: the perf_event source. It opens a plan's events on a target, and
// feeds a queue from threads that do nothing slow.
#pragma once

#include <sys/types.h>

#include "base/diagnostics.h"
#include "record/plan.h"
#include "record/queue.h"

struct capture_program;
struct sampler;

// Tracks the target's processes from now on. `command` is the one that is held before its exec, if
// that is the target: then sampling begins with the exec, unless there is a delay. Otherwise it
// begins when it is switched on. Borrows the settings and the plan. `probed` is as for
// capture_program_load.
MUST_USE struct error *sampler_start(const struct record_settings *settings,
				     const struct record_plan *plan, struct capture_program *probed,
				     pid_t command, struct queue *queue,
				     const struct diagnostics *diagnostics, struct sampler **out);
void sampler_destroy(struct sampler *sampler);
DEFINE_AUTO(struct sampler *, sampler_destroy);

uint32_t sampler_stack_copy(const struct sampler *sampler); // Bytes asked for with each sample.
const struct capture_program *sampler_program(const struct sampler *sampler);
enum trace_bpf sampler_bpf_use(const struct sampler *sampler);

void sampler_switch(struct sampler *sampler, bool is_on);
uint64_t sampler_poll(struct sampler *sampler, uint64_t now); // Returns when to call it again.
void sampler_finish(struct sampler *sampler); // Drains the rings, and closes the producers.
// Afterwards: says so if an event had to share its counter, or if deep stacks cost too much.
void sampler_note_gaps(const struct sampler *sampler, const struct diagnostics *diagnostics);
