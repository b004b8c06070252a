#include "report/opening_event.h"

#include <sys/param.h>

uint32_t opening_event(const struct view *view)
{
	uint32_t chosen = NO_ID;

	for (uint32_t id = view->first_event; id < view->end_event; id++) {
		if (!view->events[id].total.samples)
			continue;
		if (view->profile->events.items[id].flags & (EVENT_OFF_CPU | EVENTS_OF_HEAP))
			return id;
		chosen = MIN(chosen, id);
	}
	return chosen == NO_ID ? view->first_event : chosen;
}
