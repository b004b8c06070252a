#include "push/profile_types.h"

#include <ctype.h>
#include <string.h>

#include "base/clock.h"

static struct run_event sampling_of(const struct profile *profile, uint32_t event)
{
	vector_each (run, &profile->runs) {
		uint32_t id = intern_find(&run->events, event);

		if (id != NO_ID)
			return run->events.items[id];
	}
	return (struct run_event){ 0 };
}

uint64_t profile_frequency(const struct profile *profile)
{
	return sampling_of(profile, 0).frequency;
}

// A clock, or else cycles at a frequency, where each sample stands for about the same time.
static struct value_source cpu_time_source(const struct profile *profile)
{
	for (uint32_t event = 0; event < profile->events.count; event++) {
		if (event_is_cpu_time(&profile->events.items[event]))
			return (struct value_source){ .event = event };
	}
	for (uint32_t event = 0; event < profile->events.count; event++) {
		uint64_t frequency = sampling_of(profile, event).frequency;
		const char *name = profile_event_name(profile, event);

		if (frequency && strstr(name, "cycles") && !strstr(name, "stall"))
			return (struct value_source){ event,
						      .sample_time = NS_PER_SECOND / frequency };
	}
	return (struct value_source){ .event = NO_ID };
}

static struct profile_type single_type(const struct profile *profile, struct value_type value,
				       struct value_source source)
{
	struct run_event sampling = sampling_of(profile, source.event);
	bool is_time = strcmp(value.unit, "nanoseconds") == 0;

	return (struct profile_type){
		.period_type = value,
		.period = is_time && sampling.frequency ? NS_PER_SECOND / sampling.frequency
							: sampling.period,
		.values = { value },
		.value_count = 1,
		.sources = { source },
		.source_count = 1,
	};
}

static struct profile_type wall_type(const struct profile *profile, uint32_t waits,
				     struct value_source cpu_time)
{
	struct profile_type type =
		single_type(profile, (struct value_type){ "wall", "nanoseconds" },
			    (struct value_source){ .event = waits });

	type.has_waits = true;
	if (cpu_time.event != NO_ID)
		type.sources[type.source_count++] = cpu_time;
	return type;
}

// As Go's are. What is in use is so at the end of the trace. The server has no type for the peak.
static struct profile_type memory_type(const struct profile *profile, uint32_t allocated)
{
	static const uint32_t flags[MAX_VALUES] = { EVENT_ALLOCATIONS, EVENT_ALLOCATED,
						    EVENT_LIVE };
	struct profile_type type = {
		.period_type = { "space", "bytes" },
		.period = sampling_of(profile, allocated).period,
		.values = { { "alloc_objects", "count" },
			    { "alloc_space", "bytes" },
			    { "inuse_space", "bytes" } },
		.value_count = MAX_VALUES,
	};

	for (unsigned value = 0; value < MAX_VALUES; value++) {
		uint32_t event = 0;

		while (event < profile->events.count &&
		       !(profile->events.items[event].flags & flags[value]))
			event++;
		if (event < profile->events.count)
			type.sources[type.source_count++] =
				(struct value_source){ event, .value = value };
	}
	return type;
}

// The server takes only what could be the name of a metric.
static struct profile_type counted_type(struct profile *profile, uint32_t event)
{
	const char *typed = profile_event_name(profile, event);
	AUTO(free)
	char *name = mem_printf("%s%s", isalpha((unsigned char)*typed) ? "" : "e", typed);
	bool is_time = profile->events.items[event].flags & EVENT_COUNTS_NANOSECONDS;

	for (char *at = name; *at; at++)
		*at = isascii(*at) && isalnum(*at) ? *at : '_';
	return single_type(
		profile,
		(struct value_type){ profile_text(profile, strings_add(&profile->strings, name)),
				     is_time ? "nanoseconds" : "count" },
		(struct value_source){ .event = event });
}

profile_type_list profile_types_of(struct profile *profile)
{
	struct value_source cpu_time = cpu_time_source(profile);
	profile_type_list types = { 0 };

	for (uint32_t event = 0; event < profile->events.count; event++) {
		if (event == cpu_time.event)
			vector_push(&types, single_type(profile,
							(struct value_type){ "cpu", "nanoseconds" },
							cpu_time));
		else if (profile->events.items[event].flags & EVENT_OFF_CPU)
			vector_push(&types, wall_type(profile, event, cpu_time));
		else if (profile->events.items[event].flags & EVENT_ALLOCATED)
			vector_push(&types, memory_type(profile, event));
		else if (!(profile->events.items[event].flags & EVENTS_OF_HEAP))
			vector_push(&types, counted_type(profile, event));
	}
	return types;
}
