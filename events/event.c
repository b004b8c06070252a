#include "events/event.h"

#include <inttypes.h>

#include "base/text.h"
#include "events/generic.h"

static char *copy_text(const char *text)
{
	return text ? mem_strdup(text) : NULL;
}

struct event *events_add(event_list *events, const char *name)
{
	struct event event = { .name = mem_strdup(name), .scale = 1 };

	event.attr.size = sizeof(event.attr);
	return vector_push(events, event);
}

void event_rename(struct event *event, char *name)
{
	free(event->name);
	event->name = name;
	event->name_has_modifiers = false;
}

void event_append_modifiers(struct event *event, const char *letters)
{
	bool needs_colon = !event->name_has_modifiers && !text_ends_with(event->name, "/");

	event_rename(event, mem_printf("%s%s%s", event->name, needs_colon ? ":" : "", letters));
	event->name_has_modifiers = true;
}

struct event event_copy(const struct event *event)
{
	struct event copy = *event;

	copy.name = mem_strdup(event->name);
	copy.field_format = copy_text(event->field_format);
	copy.pmu = copy_text(event->pmu);
	copy.unit = copy_text(event->unit);
	copy.cpus = (cpu_list){ 0 };
	vector_each (cpu, &event->cpus)
		vector_push(&copy.cpus, *cpu);
	return copy;
}

void events_truncate(event_list *events, size_t count)
{
	while (events->count > count) {
		struct event *event = &events->items[--events->count];

		free(event->name);
		free(event->field_format);
		free(event->pmu);
		free(event->unit);
		vector_free(&event->cpus);
	}
}

void events_free(event_list *events)
{
	events_truncate(events, 0);
	vector_free(events);
}

char *event_spell(const struct perf_event_attr *attr)
{
	const char *name = generic_name_of(attr);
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

bool event_happens_only_in_kernel(const struct perf_event_attr *attr)
{
	if (attr->type != PERF_TYPE_SOFTWARE)
		return attr->type == PERF_TYPE_TRACEPOINT;
	return attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
	       attr->config == PERF_COUNT_SW_CPU_MIGRATIONS ||
	       attr->config == PERF_COUNT_SW_CGROUP_SWITCHES;
}

bool event_may_exclude_kernel(const struct event *event)
{
	return !event->attr.exclude_kernel && !event->has_chosen_scope &&
	       !event_happens_only_in_kernel(&event->attr);
}

bool event_is_slot_counter(const struct event *event)
{
	return text_ends_with(event->name, "/slots/");
}
