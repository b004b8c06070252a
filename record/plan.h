// record/plan.h: what a recording will sample, whichever sampler takes it.
#pragma once

#include "record/settings.h"

struct record_plan {
	// Their attributes are complete, except for the size of the stack copy.
	event_list events;
	VECTOR(struct trace_event) rows; // The same, as the trace describes them.
	uint64_t read_format; // The same for every event: all that this kernel supports.
	bool is_user_only;
	bool has_cgroups; // The kernel can say which one a sample is from.
	enum trace_bpf bpf; // Known once the sampler has started.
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

// In the order of their flags.
static const char *const heap_event_names[] = { "allocated", "peak", "live", "allocations" };

static inline void plan_add_heap_rows(struct record_plan *plan, uint64_t interval)
{
	for (size_t i = 0; i < ARRAY_SIZE(heap_event_names); i++)
		vector_push(&plan->rows,
			    (struct trace_event){ heap_event_names[i], EVENT_ALLOCATED << i,
						  .period = interval });
}
