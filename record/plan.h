// record/plan.h: what a recording will sample, whichever sampler takes it.
#pragma once

#include "record/settings.h"

// Whether the BPF program added to the kernel's stack copies, or why not.
enum trace_bpf {
	BPF_USE_UNKNOWN, // Or there were no such copies.
	BPF_USE_ACTIVE,
	BPF_USE_DENIED,
	BPF_USE_UNSUPPORTED, // By the kernel.
	BPF_USE_NOT_BUILT,
	BPF_USE_NOT_ASKED, // The user limited the copy.
	BPF_USE_TRACEPOINTS, // All the events were such.
};

struct record_plan {
	// Their attributes are complete, except for the size of the stack copy.
	event_list events;
	VECTOR(struct trace_event) rows; // The same, as the trace describes them.
	uint64_t read_format; // The same for every event: all that this kernel supports.
	bool is_user_only;
};

static inline void plan_deinit(struct record_plan *plan)
{
	events_free(&plan->events);
	vector_free(&plan->rows);
}

static inline struct trace_event plan_off_cpu_row(void)
{
	return (struct trace_event){ .name = OFF_CPU_EVENT,
				     .flags = EVENT_COUNTS_NANOSECONDS | EVENT_OFF_CPU };
}
