// The records hold only branches that were taken. But the code between one's target and the next
// one's source ran straight through, so every branch in it was not taken.
#include "report/annotate/branches.h"

#include "base/units.h"

// The index of the instruction that starts at the location, or SIZE_MAX.
static size_t find_instruction(const struct annotation *annotation, uint32_t id)
{
	const struct profile *profile = annotation->profile;

	if (id == NO_ID)
		return SIZE_MAX;
	const struct profile_location *location = &profile->locations.items[id];
	size_t count = vector_count_up_to(&annotation->instructions, offset, location->key.offset);

	if (profile->functions.items[location->function].key.object != annotation->object ||
	    !count || annotation->instructions.items[count - 1].offset != location->key.offset)
		return SIZE_MAX;
	return count - 1;
}

void branches_add(struct annotation *annotation, const struct view *view)
{
	const struct profile *profile = annotation->profile;
	struct instruction *instructions = annotation->instructions.items;
	AUTO(free) bool *is_shown = mem_array(profile->threads.count, sizeof(bool));
	// How many more straight runs pass each instruction than the one before it.
	AUTO(free) uint64_t *steps = mem_array(annotation->instructions.count, sizeof(*steps));

	vector_each (bucket, &view->events[annotation->event].buckets)
		is_shown[view_bucket_of(view, bucket)->key.thread] = true;
	vector_each (count, &profile->branch_counts) {
		size_t from = find_instruction(annotation, count->key.from);
		size_t start = find_instruction(annotation, count->key.run_start);

		if (count->key.event != annotation->event || !is_shown[count->key.thread] ||
		    from == SIZE_MAX)
			continue;
		annotation->has_branches = true;
		instructions[from].branches.taken += count->taken;
		instructions[from].branches.mispredicted += count->mispredicted;
		if (start > from)
			continue;
		instructions[from].branches.runs_ended += count->taken;
		steps[start] += count->taken;
		steps[from] -= count->taken;
	}
	for (uint64_t i = 0, passing = 0; i < annotation->instructions.count; i++)
		instructions[i].branches.runs_passed = passing += steps[i];
}

char *branches_describe(const struct branch_totals *totals)
{
	if (!totals->taken)
		return NULL;
	AUTO(free)
	char *share = mem_printf(
		" (%s)",
		units_share(totals->runs_ended, totals->runs_ended + totals->runs_passed).text);
	AUTO(free)
	char *missed = mem_printf(", %s mispredicted",
				  units_share(totals->mispredicted, totals->taken).text);

	return mem_printf("taken %s%s%s", units_count(totals->taken).text,
			  totals->runs_ended ? share : "", totals->mispredicted ? missed : "");
}
