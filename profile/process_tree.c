#include "profile/process_tree.h"

#include <sys/param.h>

#include "profile/critical_chain.h"

struct member {
	struct process_tree_entry entry;
	uint32_t serial;
	struct member *parent, *first_child, *next_sibling;
	uint32_t children;
	bool is_folded;
};

struct family {
	VECTOR(struct member) members; // By serial, so that parents come first.
	uint32_t event; // That the weights are of, or NO_ID.
	uint64_t weight;
};

static int compare_serials(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	return COMPARE(a->serial, b->serial);
}

static struct member *find_member(const struct family *family, uint32_t serial)
{
	size_t count = vector_count_up_to(&family->members, serial, serial);
	struct member *member = count ? &family->members.items[count - 1] : NULL;

	return member && member->serial == serial ? member : NULL;
}

static bool counts_time(const struct profile *profile, uint32_t event)
{
	return event != NO_ID && profile->events.items[event].flags & EVENT_COUNTS_NANOSECONDS;
}

static uint32_t choose_event(const struct profile *profile, const struct run *run)
{
	uint32_t chosen = NO_ID;

	vector_each (event, &run->events) {
		if (profile->events.items[event->key].flags & (EVENT_OFF_CPU | EVENTS_OF_HEAP))
			continue;
		if (counts_time(profile, event->key))
			return event->key;
		if (chosen == NO_ID)
			chosen = event->key;
	}
	return chosen;
}

static void gather(struct family *family, const struct profile *profile, const struct run *run)
{
	family->event = choose_event(profile, run);
	vector_each (process, &run->processes)
		vector_push(&family->members,
			    (struct member){ .entry = { &process->row, .start = process->row.start,
							.end = process->row.end },
					     .serial = process->key });
	vector_sort(&family->members, compare_serials);
	vector_each (member, &family->members) {
		uint32_t parent = member->entry.row->parent;

		member->parent = parent < member->serial ? find_member(family, parent) : NULL;
		if (member->parent)
			member->parent->children++;
	}
}

static bool began_with_exec(const struct member *member)
{
	return member->entry.row->flags & PROCESS_REPLACED_PARENT;
}

static void fold_forks(struct family *family)
{
	vector_each (member, &family->members) {
		struct member *fork = member->parent;

		if (!fork || !began_with_exec(member) || began_with_exec(fork) ||
		    fork->children > 1)
			continue;
		// A root that took time was already running when the recording began.
		if (!fork->parent && fork->entry.own)
			continue;
		fork->is_folded = true;
		member->entry.own += fork->entry.own;
		member->entry.start = fork->entry.start ?: member->entry.start;
		member->parent = fork->parent;
	}
}

static void sum_up(struct family *family)
{
	for (size_t i = family->members.count; i--;) {
		struct member *member = &family->members.items[i];

		member->entry.total += member->entry.own;
		if (member->parent && !member->is_folded)
			member->parent->entry.total += member->entry.total;
	}
}

static int compare_totals(const void *left, const void *right)
{
	const struct member *const *a = left, *const *b = right;

	return COMPARE((*b)->entry.total, (*a)->entry.total) ?: COMPARE(*a, *b);
}

// Returns the first root.
static struct member *link_by_rank(struct family *family)
{
	SCOPED(vector_free) VECTOR(struct member *) ranking = { 0 };
	struct member *roots = NULL;

	vector_each (member, &family->members) {
		member->entry.depth = member->parent ? member->parent->entry.depth + 1 : 0;
		if (!member->is_folded)
			vector_push(&ranking, member);
	}
	vector_sort(&ranking, compare_totals);
	for (size_t rank = ranking.count; rank--;) {
		struct member *member = ranking.items[rank];
		struct member **siblings = member->parent ? &member->parent->first_child : &roots;

		member->entry.rank = rank;
		member->next_sibling = *siblings;
		*siblings = member;
	}
	return roots;
}

static const struct member *next_in_tree(const struct member *member)
{
	if (member->first_child)
		return member->first_child;
	while (member && !member->next_sibling)
		member = member->parent;
	return member ? member->next_sibling : NULL;
}

static void estimate_times(struct process_tree *tree, const struct run *run, uint64_t weight)
{
	uint64_t stated;

	if (!trace_cpu_time(&run->end, &stated) || !weight)
		return;
	unsigned __int128 cpu_time = MIN(stated, INT64_MAX);

	tree->timing = TIMING_ESTIMATED;
	vector_each (entry, &tree->entries) {
		entry->own = cpu_time * entry->own / weight;
		entry->total = cpu_time * entry->total / weight;
	}
}

struct process_tree *process_trees_build(const struct profile *profile)
{
	AUTO(free) struct family *families = mem_array(profile->runs.count, sizeof(*families));
	struct process_tree *trees = mem_array(profile->runs.count, sizeof(*trees));

	for (size_t run = 0; run < profile->runs.count; run++)
		gather(&families[run], profile, &profile->runs.items[run]);
	vector_each (total, &profile->totals.by_thread) {
		const struct profile_thread *thread = &profile->threads.items[total->key.thread];
		struct family *family = &families[thread->key.run];
		struct member *member = find_member(family, thread->key.process);

		if (total->key.event != family->event)
			continue;
		family->weight += total->weight.period;
		if (member)
			member->entry.own += total->weight.period;
	}
	for (size_t run = 0; run < profile->runs.count; run++) {
		struct family *family = &families[run];

		fold_forks(family);
		sum_up(family);
		for (const struct member *at = link_by_rank(family); at; at = next_in_tree(at))
			vector_push(&trees[run].entries, at->entry);
		if (counts_time(profile, family->event))
			trees[run].timing = TIMING_SAMPLED;
		else
			estimate_times(&trees[run], &profile->runs.items[run], family->weight);
		if (run_was_launched(&profile->runs.items[run]))
			critical_chain_mark(&trees[run]);
		vector_free(&family->members);
	}
	return trees;
}

void process_trees_destroy(const struct profile *profile, struct process_tree *trees)
{
	for (size_t run = 0; run < profile->runs.count; run++)
		vector_free(&trees[run].entries);
	free(trees);
}
