// record/perf/plan.h: settles what will be sampled, given what this machine and this user allow,
// and says wherever that is less than was asked for.
#pragma once

#include "base/notes.h"
#include "record/settings.h"

struct plan {
	event_list
		events; // Their attributes say how to sample, but for the size of the stack copy.
	VECTOR(struct trace_event) rows; // The same, as the trace describes them.
	uint64_t read_format; // For every event: as much as this kernel can tell.
	bool is_user_only;
};

MUST_USE struct error *plan_make(const struct record_settings *settings, const struct notes *notes,
				 struct plan *out);
void plan_deinit(struct plan *plan);
struct trace_event plan_off_cpu_row(void);
