// profile/load_details.c: loads what only some hardware tells of a sample: its kind of core, its
// branches and its memory access.
//
// A query about branches takes each branch for a sample, whose stack is the one frame that the
// branch left. So all that names, filters and sums frames also works on branches.
#include "format/sample_details.h"
#include "profile/core_kinds.h"
#include "profile/loader.h"

struct shared_name {
	uint32_t key; // The name without its kind of core.
	uint32_t first_kind;
	bool has_other_kind;
};

void load_event_kinds(struct loader *loader, const struct trace_chunk *chunk)
{
	SCOPED(intern_free) INTERN(struct shared_name) names = { 0 };

	vector_resize(&loader->event_kinds, (size_t)chunk->first_id + chunk->count);

	struct event_kind *kinds = loader->event_kinds.items + chunk->first_id;

	for (size_t i = 0; i < chunk->count; i++) {
		SCOPED(core_event_deinit)
		struct core_event event = core_event_of(chunk->events[i].name);

		kinds[i] = (struct event_kind){ add_text(loader, event.kind ?: ""),
						add_text(loader, event.common_name ?: "") };

		struct shared_name *name = intern_item(&names, kinds[i].common_name);

		name->first_kind = name->first_kind ?: kinds[i].core;
		name->has_other_kind |= name->first_kind != kinds[i].core;
	}
	for (size_t i = 0; i < chunk->count; i++) {
		if (loader->query->keeps_cores_apart ||
		    !intern_item(&names, kinds[i].common_name)->has_other_kind)
			kinds[i].common_name = 0;
	}
}

struct trace_event event_across_cores(const struct loader *loader, const struct trace_chunk *chunk,
				      uint32_t index)
{
	struct trace_event row = chunk->events[index];
	uint32_t name = loader->event_kinds.items[chunk->first_id + index].common_name;

	if (name)
		row.name = profile_text(loader->profile, name);
	return row;
}

static void load_with_detail(struct loader *loader, const struct trace_sample *row,
			     struct sample_key key, struct sample_detail detail)
{
	key.detail_plus_one = intern_id(&loader->profile->details, detail) + 1;
	load_sample(loader, row, key);
}

static void load_branches(struct loader *loader, struct trace_sample row, struct sample_key key,
			  struct sample_detail detail)
{
	uint64_t samples = current_run(loader)->samples;
	struct cursor branches = cursor_over(row.branches);

	row.period = 1;
	for (struct trace_branch branch; trace_branch_next(&branches, &branch);) {
		key.stack = resolve(loader, TRACE_STACKS, branch.from);
		detail.target = resolve(loader, TRACE_LOCATIONS, branch.to);
		detail.prediction = branch.flags & (BRANCH_MISPREDICTED | BRANCH_PREDICTED);
		detail.latency = loader->query->details & FIELD_BRANCH_CYCLES ? branch.cycles : 0;
		load_with_detail(loader, &row, key, detail);
	}
	current_run(loader)->samples = samples + 1; // Losses are a share of these.
}

static void count_branches(struct loader *loader, const struct trace_sample *row)
{
	struct profile *profile = loader->profile;
	struct cursor branches = cursor_over(row->branches);
	struct trace_branch branch, earlier = { 0 };
	struct sample_key key;

	if (!loader_identify(loader, row, &key))
		return;
	bool has_all = profile->events.items[key.event].flags & EVENT_HAS_ALL_BRANCHES;

	for (bool has_one = trace_branch_next(&branches, &branch); has_one; branch = earlier) {
		uint32_t from = resolve(loader, TRACE_STACKS, branch.from);

		has_one = trace_branch_next(&branches, &earlier);
		if (from == NO_ID || profile->stacks.items[from].location == NO_ID)
			continue;
		struct branch_count *count = intern_item(
			&profile->branch_counts,
			{ key.event, key.thread, profile->stacks.items[from].location,
			  has_one && has_all ? resolve(loader, TRACE_LOCATIONS, earlier.to)
					     : NO_ID });

		count->taken++;
		count->mispredicted += (branch.flags & BRANCH_MISPREDICTED) != 0;
	}
}

static void describe_access(struct loader *loader, const struct trace_access *access,
			    struct sample_detail *out)
{
	unsigned fields = loader->query->details;

	if (fields & FIELD_CACHE_LINE)
		out->address = access->address - access->address % CACHE_LINE_SIZE;
	if (fields & FIELD_ADDRESS)
		out->address = access->address;
	if (fields & FIELD_DATA_SOURCE)
		out->source = access->source;
	if (fields & FIELDS_OF_ACCESS)
		out->latency = access->latency;
	if (fields & FIELD_DATA_NAMES) {
		out->mapping = add_text(loader, access->mapping);
		out->variable = add_text(loader, access->variable);
	}
}

void load_detailed_sample(struct loader *loader, struct trace_sample row, struct sample_key key)
{
	const struct query *query = loader->query;
	struct trace_access access = trace_access_read(row.access);
	struct sample_detail detail = { .target = NO_ID };

	if (query->details & FIELD_CORE && key.event != NO_ID)
		detail.core = loader->event_kinds.items[row.event].core;
	if (query->counts_branches)
		count_branches(loader, &row);
	if (query->details & FIELD_BRANCH) {
		load_branches(loader, row, key, detail);
		return;
	}
	if (query->weighs_by_latency)
		row.period = access.latency;
	describe_access(loader, &access, &detail);
	if (query->details)
		load_with_detail(loader, &row, key, detail);
	else
		load_sample(loader, &row, key);
}
