#include "report/profile.h"

#include <string.h>

#include "base/suggest.h"

void profile_deinit(struct profile *profile)
{
	vector_each (run, &profile->runs) {
		intern_free(&run->events);
		intern_free(&run->processes);
		intern_free(&run->mappings);
		vector_free(&run->notes);
	}
	strings_free(&profile->strings);
	vector_free(&profile->inputs);
	vector_free(&profile->runs);
	intern_free(&profile->events);
	intern_free(&profile->threads);
	intern_free(&profile->objects);
	intern_free(&profile->functions);
	intern_free(&profile->locations);
	vector_free(&profile->stacks);
	edges_free(&profile->stack_edges);
	intern_free(&profile->cells);
	vector_free(&profile->samples);
}

uint32_t profile_add_text(struct profile *profile, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO(free) char *text = mem_vprintf(format, arguments);
	va_end(arguments);
	return strings_add(&profile->strings, text);
}

const char *profile_event_name(const struct profile *profile, uint32_t event)
{
	return profile_text(profile, profile->events.items[event].key);
}

const char *profile_event_unit(const struct profile *profile, uint32_t event)
{
	return profile->events.items[event].flags & EVENT_COUNTS_NANOSECONDS ? "ns" : "count";
}

struct error *profile_find_event(const struct profile *profile, const char *name, uint32_t *out)
{
	struct suggestion nearest = { .typed = name };

	for (*out = 0; *out < profile->events.count; ++*out) {
		if (strcmp(profile_event_name(profile, *out), name) == 0)
			return NULL;
		suggestion_offer(&nearest, profile_event_name(profile, *out));
	}
	return suggestion_error(&nearest, "event", "`hwprof info` lists those that were recorded");
}

bool profile_has_stacks(const struct profile *profile)
{
	vector_each (cell, &profile->cells) {
		if (profile->stacks.items[cell->key.stack].root != ROOT_NOT_ASKED)
			return true;
	}
	return false;
}
