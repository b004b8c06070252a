#include "metrics/support.h"

#include <errno.h>
#include <string.h>

#include "events/open.h"

static struct error *probe(const struct event *event)
{
	struct perf_event_attr attr = event->attr;
	int code;

	if (event->is_system_wide && event->cpus.count) {
		code = event_probe_on_cpu(&attr, event->cpus.items[0]);
		return code ? event_refusal(code, event->name, &attr, -1) : NULL;
	}
	code = event_probe(&attr);
	if (code == EACCES && event_may_exclude_kernel(event)) {
		attr.exclude_kernel = attr.exclude_hv = true;
		code = event_probe(&attr);
	}
	return code ? event_refusal(code, event->name, &attr, 0) : NULL;
}

struct error *metric_group_probe(const struct metric_group *group, bool *is_known)
{
	AUTO(error_free) struct error *first = NULL;
	const struct event *leader = group->events.items;
	bool has_input[MAX_FORMULA_NAMES];

	memset(has_input, true, sizeof(has_input));
	for (size_t i = 0; i < group->events.count; i++) {
		const struct event *event = &group->events.items[i];

		if (!event->follows_leader)
			leader = event;
		AUTO(error_free)
		struct error *err = probe(event_is_slot_counter(leader) ? leader : event);

		has_input[group->input_of.items[i]] &= !err;
		if (!first)
			first = TAKE(err);
	}
	for (size_t i = 0; i < metric_group_size(group); i++)
		is_known[i] = formula_set_can_derive(&group->file.formulas, i, has_input, true);
	return TAKE(first);
}

// Returns the index of the next set's leader.
static size_t find_set_end(const event_list *events, size_t leader)
{
	size_t end = leader + 1;

	while (end < events->count && events->items[end].follows_leader)
		end++;
	return end;
}

// Skips a set that gives no metric. A scaled event feeds none, as a trace cannot store its scale.
static void sample_set(const struct metric_group *group, size_t leader,
		       const struct diagnostics *diagnostics, event_list *out)
{
	SCOPED(events_free) event_list set = { 0 };
	bool has_input[MAX_FORMULA_NAMES] = { false }, is_useful = false;

	for (size_t i = leader, end = find_set_end(&group->events, leader); i < end; i++) {
		const struct event *event = &group->events.items[i];
		AUTO(error_free) struct error *err = i == leader ? NULL : probe(event);
		AUTO(error_free) struct error *of_leader = err ? probe(set.items) : NULL;

		// If the leader fails for the same reason, the recorder reports that, once.
		if (err && !of_leader) {
			note(diagnostics, NOTE_WARNING, "%s", err->message);
			continue;
		}
		vector_push(&set, event_copy(event));
		has_input[group->input_of.items[i]] = event->scale == 1;
	}
	for (size_t i = 0; i < metric_group_size(group); i++)
		is_useful |= formula_set_can_derive(&group->file.formulas, i, has_input, false);
	if (!set.count || !is_useful)
		return;
	set.items->attr.sample_type |= PERF_SAMPLE_READ;
	vector_each (event, &set)
		vector_push(out, event_copy(event));
}

struct error *metric_group_sample(const struct metric_group *group,
				  const struct diagnostics *diagnostics, event_list *out)
{
	size_t before = out->count;

	if (metric_group_is_system_wide(group))
		return error_usage("%s is system-wide, and cannot be sampled; count it with "
				   "`hwprof stat -a -M`",
				   group->path);
	for (size_t i = 0; i < group->events.count; i = find_set_end(&group->events, i)) {
		const struct event *leader = &group->events.items[i];

		if (!leader->is_system_wide && !event_is_slot_counter(leader))
			sample_set(group, i, diagnostics, out);
	}
	if (out->count == before)
		return error_new("no metric of %s can be sampled on this CPU; count the group with "
				 "`hwprof stat -M`",
				 group->path);
	return NULL;
}
