// record/plan.h: what a recording will sample, whichever sampler takes it.
#pragma once

#include "record/settings.h"

struct plan {
	// Their attributes say how to sample, but for the size of the stack copy.
	event_list events;
	VECTOR(struct trace_event) rows; // The same, as the trace describes them.
	uint64_t read_format; // For every event: as much as this kernel can tell.
	bool is_user_only;
};

void plan_deinit(struct plan *plan);
struct trace_event plan_off_cpu_row(void);
