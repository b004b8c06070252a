#include "metrics/group.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "metrics/catalog.h"
#include "metrics/cpu_family.h"
#include "os/cpu_identity.h"

// An event that has been looked up, but not yet grouped with the others of its set.
struct candidate {
	struct event *event; // NULL once it has been moved to the group.
	size_t input;
	unsigned set;
	const char *pmu; // "" if it can be counted with any other.
};

typedef VECTOR(struct candidate) candidate_list;

char *metric_event_spelling(const char *written, const pmu_list *pmus)
{
	AUTO(free) char *text = mem_strdup(written);
	const char *last_slash = strrchr(text, '/');

	for (char *at = text; *at && *at != ':' && at != last_slash; at++)
		*at = (char)tolower((unsigned char)*at);
	if (main_core_pmu(pmus) && text_starts_with(text, "cpu/"))
		return mem_printf("%s%s", main_core_pmu(pmus)->name, text + strlen("cpu"));
	return TAKE(text);
}

// On a hybrid CPU, cpu/.../ counts only on the performance cores. If a group has such an event, its
// generic events are kept to those cores too, or its ratios would mix the two kinds.
static void keep_main_core(const struct metric_group *group, const pmu_list *pmus,
			   event_list *found, size_t first)
{
	const struct pmu *core = main_core_pmu(pmus);
	bool names_core = false;

	vector_each (input, &group->file.formulas.inputs)
		names_core |= strncasecmp(input->event, "cpu/", strlen("cpu/")) == 0;
	for (size_t i = first; core && names_core && i < found->count; i++) {
		if (!found->items[i].pmu || strcmp(found->items[i].pmu, core->name) != 0)
			continue;
		struct event kept = event_copy(&found->items[i]);

		events_truncate(found, first);
		vector_push(found, kept);
	}
}

static bool repeats_a_name(const event_list *events, size_t index)
{
	for (size_t i = 0; i < index; i++) {
		if (strcmp(events->items[i].name, events->items[index].name) == 0)
			return true;
	}
	return false;
}

static struct error *look_up(struct metric_group *group, size_t index, const pmu_list *pmus,
			     event_list *found)
{
	const struct formula_set *formulas = &group->file.formulas;
	const struct formula_input *input = &formulas->inputs.items[index];
	const char *name = formulas->names.items[input->slot];
	AUTO(free) char *text = metric_event_spelling(input->event, pmus);
	size_t first = found->count;

	if (text_starts_with(text, "cpu/"))
		TRY(error_advise(pmus_need_core(pmus), "the group `os` needs none"));
	TRY(events_parse(text, found));
	keep_main_core(group, pmus, found, first);
	for (size_t i = first; i < found->count; i++) {
		struct event *event = &found->items[i];

		// It takes the input's name if its own is numeric terms, which tell a reader
		// nothing, or is already in use, since a trace tells events apart by name.
		if (!strchr(text, '=') && !repeats_a_name(found, i))
			continue;
		bool is_on_one_kind = event->cpus.count && !event->is_system_wide;

		event_rename(event, (found->count > first + 1 || is_on_one_kind) && event->pmu
					    ? mem_printf("%s/%s/", event->pmu, name)
					    : mem_strdup(name));
		event->has_chosen_name = true;
		if (repeats_a_name(found, i))
			return error_usage("another event is called '%s'; choose another name",
					   name);
	}
	return NULL;
}

// The kernel keeps a group on one PMU, so a set is repeated on each that it has events of.
static void group_sets(struct metric_group *group, const candidate_list *candidates)
{
	vector_each (leader, candidates) {
		if (!leader->event)
			continue;
		for (struct candidate *member = leader;
		     member <= vector_last(candidates) && member->set == leader->set; member++) {
			if (!member->event || strcmp(member->pmu, leader->pmu) != 0)
				continue;
			member->event->follows_leader = member != leader;
			vector_push(&group->events, event_copy(TAKE(member->event)));
			vector_push(&group->input_of, member->input);
		}
	}
}

static struct error *find_events(struct metric_group *group, const pmu_list *pmus)
{
	const struct metric_file *file = &group->file;
	SCOPED(events_free) event_list found = { 0 };
	SCOPED(vector_free) candidate_list candidates = { 0 };

	for (size_t input = 0; input < file->positions.count; input++) {
		struct metric_input_position position = file->positions.items[input];
		size_t first = found.count;

		TRY(error_wrap(look_up(group, input, pmus, &found), "%s:%u", group->path,
			       position.line));
		for (size_t i = first; i < found.count; i++) {
			const struct event *event = &found.items[i];
			bool is_bound = event->is_system_wide || found.count > first + 1;

			vector_push(&candidates,
				    (struct candidate){ NULL, input, position.set,
							is_bound && event->pmu ? event->pmu : "" });
		}
	}
	for (size_t i = 0; i < candidates.count; i++)
		candidates.items[i].event = &found.items[i];
	group_sets(group, &candidates);
	return NULL;
}

static struct metric_machine this_machine(const pmu_list *pmus)
{
	const struct pmu *core = main_core_pmu(pmus);

	return (struct metric_machine){ cpu_family_detect(), cpu_cores_are_shared(),
					cpu_family_by_aliases(pmus), core ? pmu_slots(core) : 0 };
}

static struct error *no_events(const char *path, const char *family, const pmu_list *pmus)
{
	struct cpu_identity cpu;
	AUTO(free) char *model = cpu_identify(&cpu) ? cpu_identity_text(&cpu) : mem_strdup("it");

	TRY(error_advise(pmus_need_core(pmus), "the group `os` needs none"));
	if (family)
		return error_new(
			"%s has no events for this CPU (family %s); see `hwprof list groups`", path,
			family);
	return error_new("%s has no events for this CPU, as hwprof does not know %s; see `hwprof "
			 "list groups`",
			 path, model);
}

struct error *metric_group_load(const char *name, struct metric_group *out)
{
	SCOPED(vector_free) byte_buffer content = { 0 };
	SCOPED(pmus_free) pmu_list pmus = { 0 };

	pmus_load(&pmus);

	struct metric_machine machine = this_machine(&pmus);

	TRY(metric_catalog_read(name, &out->path, &content));
	TRY(metric_file_parse(out->path, buffer_bytes(&content), machine, &out->file));
	if (metric_group_is_system_wide(out))
		return NULL;
	if (!out->file.positions.count && !out->file.has_skipped_lines)
		return error_new(
			"%s has no events; add a line such as `event faults = page-faults`",
			out->path);
	if (!out->file.positions.count)
		return no_events(out->path, machine.family, &pmus);
	return find_events(out, &pmus);
}

void metric_group_deinit(struct metric_group *group)
{
	free(group->path);
	metric_file_deinit(&group->file);
	events_free(&group->events);
	vector_free(&group->input_of);
}

const char *metric_group_evaluate(const struct metric_group *group, const double *counts,
				  double elapsed_seconds, double *values)
{
	double inputs[MAX_FORMULA_NAMES] = { 0 };

	for (size_t i = 0; i < group->events.count; i++)
		inputs[group->input_of.items[i]] += counts[i] * group->events.items[i].scale;
	return formula_set_evaluate(&group->file.formulas, inputs, elapsed_seconds, values);
}

char *metric_group_formulas(const struct metric_group *group)
{
	const struct formula_set *formulas = &group->file.formulas;
	const byte_buffer *derivations = &group->file.derivations;
	AUTO(free) char *rest = mem_copy(derivations->items, derivations->count);
	char *text = NULL;

	for (size_t input = 0; input < formulas->inputs.count; input++) {
		const char *name = formulas->names.items[formulas->inputs.items[input].slot];
		AUTO(free) char *line = mem_printf("event %s =", name);

		for (size_t i = 0; i < group->events.count; i++) {
			if (group->input_of.items[i] == input)
				text_append(&line, " ", group->events.items[i].name);
		}
		text_append(&text, "\n", line);
	}
	text_append(&text, "\n", rest);
	return text;
}
