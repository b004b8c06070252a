// record/sources/perf/sampler_state.h: what the files of the sampler share. Others use sampler.h.
#pragma once

#include "record/bpf/captures.h"
#include "record/bpf/program.h"
#include "record/sources/perf/counters.h"
#include "record/sources/perf/dedup.h"
#include "record/sources/perf/hotplug.h"
#include "record/sources/perf/jitter.h"
#include "record/sources/perf/ring_sizes.h"
#include "record/sources/perf/sampler.h"
#include "record/sources/perf/tracker.h"
#include "record/sources/perf/waiting_threads.h"

struct sampler {
	const struct record_settings *settings;
	const struct record_plan *plan;
	pid_t command;
	cpu_list cpus;
	uint32_t stack_copy;
	struct channel channels[CHANNEL_KINDS];
	struct cpu_rings rings;
	struct hotplug hotplug;
	bool is_on;
	struct perf_event_attr switch_attr;
	struct tracker tracker;
	event_id_table ids;
	bool may_overlap; // A thread may have both an inherited event and its own.
	enum trace_bpf bpf_use;
	struct capture_program program;
	struct perf_event_attr output_attr, wait_output_attr;
	struct wait_programs wait_programs;
	struct waiting_threads waiting; // Only with --off-cpu.
	const struct stack_tops *tops;

	struct counters counters; // These four are for the thread that drains samples.
	struct jitter jitter;
	struct captures captures;
	struct dedup dedup;
};

// The BPF program's output events are numbered after those of the plan.
static inline uint32_t output_index(const struct sampler *sampler)
{
	return sampler->plan->events.count;
}

// With --off-cpu, the plan's last event is the one that samples waits.
static inline uint32_t wait_index(const struct sampler *sampler)
{
	return sampler->plan->events.count - 1;
}

static inline uint32_t wait_output_index(const struct sampler *sampler)
{
	return output_index(sampler) + 1;
}

static inline const struct perf_event_attr *event_attr_at(const struct sampler *sampler,
							  uint32_t index)
{
	if (index == wait_output_index(sampler))
		return &sampler->wait_output_attr;
	return index == output_index(sampler) ? &sampler->output_attr
					      : &sampler->plan->events.items[index].attr;
}

// In sampler_open.c.
MUST_USE struct error *sampler_open_outputs(struct sampler *sampler); // Of the BPF programs.
MUST_USE struct error *sampler_open_target(struct sampler *sampler, pid_t command);
// For a CPU that has come online. The target must be a set of CPUs or a cgroup.
MUST_USE struct error *sampler_reopen_cpu(struct sampler *sampler, int cpu);
