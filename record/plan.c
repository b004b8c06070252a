#include "record/plan.h"

void plan_deinit(struct plan *plan)
{
	events_free(&plan->events);
	vector_free(&plan->rows);
}

struct trace_event plan_off_cpu_row(void)
{
	return (struct trace_event){ .name = OFF_CPU_EVENT,
				     .flags = EVENT_COUNTS_NANOSECONDS | EVENT_OFF_CPU };
}
