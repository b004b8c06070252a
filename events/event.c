#include "events/event.h"

#include <inttypes.h>
#include <string.h>

#include "base/suggest.h"

#define HARDWARE(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id
#define SOFTWARE(id) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id

static const struct generic_event {
	const char *name, *alias;
	uint32_t type;
	uint64_t config;
} generic_events[] = {
	{ "cycles", "cpu-cycles", HARDWARE(CPU_CYCLES) },
	{ "instructions", NULL, HARDWARE(INSTRUCTIONS) },
	{ "cache-references", NULL, HARDWARE(CACHE_REFERENCES) },
	{ "cache-misses", NULL, HARDWARE(CACHE_MISSES) },
	{ "branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS) },
	{ "branch-misses", NULL, HARDWARE(BRANCH_MISSES) },
	{ "bus-cycles", NULL, HARDWARE(BUS_CYCLES) },
	{ "stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND) },
	{ "stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND) },
	{ "ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES) },
	{ "cpu-clock", NULL, SOFTWARE(CPU_CLOCK) },
	{ "task-clock", NULL, SOFTWARE(TASK_CLOCK) },
	{ "page-faults", "faults", SOFTWARE(PAGE_FAULTS) },
	{ "context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES) },
	{ "cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS) },
	{ "minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN) },
	{ "major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ) },
	{ "alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS) },
	{ "emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS) },
};

static struct error *parse_name(const char *name, struct perf_event_attr *attr)
{
	struct suggestion nearest = { .typed = name };

	for (size_t i = 0; i < ARRAY_SIZE(generic_events); i++) {
		const struct generic_event *event = &generic_events[i];

		if (strcmp(name, event->name) == 0 ||
		    (event->alias && strcmp(name, event->alias) == 0)) {
			attr->type = event->type;
			attr->config = event->config;
			return NULL;
		}
		suggestion_offer(&nearest, event->name);
	}
	return suggestion_error(&nearest, "event",
				"try cycles, instructions, cpu-clock or page-faults");
}

struct error *events_parse(const char *text, event_list *out)
{
	AUTO(free) char *copy = mem_strdup(text);

	for (char *rest = copy; rest;) {
		const char *name = strsep(&rest, ",");
		struct perf_event_attr attr = { .size = sizeof(attr) };

		TRY(parse_name(name, &attr));
		vector_push(out, (struct event){ .name = mem_strdup(name), .attr = attr });
	}
	return NULL;
}

struct event event_copy(const struct event *event)
{
	struct event copy = *event;

	copy.name = mem_strdup(event->name);
	copy.field_format = event->field_format ? mem_strdup(event->field_format) : NULL;
	copy.cpus = (cpu_list){ 0 };
	vector_each (cpu, &event->cpus)
		vector_push(&copy.cpus, *cpu);
	return copy;
}

void events_free(event_list *events)
{
	vector_each (event, events) {
		free(event->name);
		free(event->field_format);
		vector_free(&event->cpus);
	}
	vector_free(events);
}

const char *event_generic_name(const struct perf_event_attr *attr)
{
	for (size_t i = 0; i < ARRAY_SIZE(generic_events); i++) {
		if (generic_events[i].type == attr->type &&
		    generic_events[i].config == attr->config)
			return generic_events[i].name;
	}
	return NULL;
}

char *event_spell(const struct perf_event_attr *attr)
{
	const char *name = event_generic_name(attr);
	const char *scope = attr->exclude_kernel ? ":u" : attr->exclude_user ? ":k" : "";

	if (name)
		return mem_printf("%s%s", name, scope);
	if (attr->type == PERF_TYPE_RAW)
		return mem_printf("r%" PRIx64 "%s", (uint64_t)attr->config, scope);
	return mem_printf("type%" PRIu32 "/config=%#" PRIx64 "/%s", attr->type,
			  (uint64_t)attr->config, scope);
}

bool event_counts_nanoseconds(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
						    attr->config == PERF_COUNT_SW_TASK_CLOCK);
}
