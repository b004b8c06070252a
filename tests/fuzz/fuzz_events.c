// A list of events, as -e takes it.
#include "events/event.h"
#include "tests/fuzz/support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(free) char *text = mem_copy(data, size);
	SCOPED(events_free) event_list events = { 0 };
	AUTO(error_free) struct error *err = events_parse(text, &events);

	REQUIRE(err ? !events.count : events.count && events.count <= MAX_EVENTS);
	vector_each (event, &events) {
		REQUIRE(*event->name);
		REQUIRE(event != events.items || !event->follows_leader);
		free(event_spell(&event->attr));
	}
	return 0;
}
