// The chain is found backwards, from times alone. A process ended when it did because of the child
// that ended last before it. That child started when it did because of the sibling that ended last
// before that, and so on to the parent's own start. Each of these is explained in the same way.
#include "profile/critical_chain.h"

#include <sys/param.h>

enum {
	// A parent that ran for this much of its life was not waiting for children.
	BUSY_PERCENT = 80
};

struct link {
	uint32_t entry, parent;
	uint64_t end; // Of the last program that its process ran. UINT64_MAX if not seen.
	bool replaced_parent;
};

typedef VECTOR(struct link) link_list;

static link_list links_of(const struct process_tree *tree)
{
	SCOPED(vector_free) VECTOR(uint32_t) by_depth = { 0 };
	link_list links = { 0 };

	vector_each (entry, &tree->entries) {
		uint32_t parent = entry->depth ? *vector_slot(&by_depth, entry->depth - 1) : NO_ID;
		bool is_exec =
			parent != NO_ID && tree->entries.items[parent].row->pid == entry->row->pid;

		*vector_slot(&by_depth, entry->depth) = links.count;
		vector_push(&links, (struct link){ links.count, parent, entry->end ?: UINT64_MAX,
						   is_exec });
	}
	for (size_t i = links.count; i--;) {
		if (links.items[i].replaced_parent)
			links.items[links.items[i].parent].end = links.items[i].end;
	}
	return links;
}

// Parents come before their children. Among siblings, the one that ended last comes first.
static int compare_links(const void *left, const void *right)
{
	const struct link *a = left, *b = right;

	return COMPARE(a->parent + 1, b->parent + 1) ?: COMPARE(b->end, a->end);
}

static bool was_busy(const struct process_tree *tree, const struct process_tree_entry *entry)
{
	return tree->timing != TIMING_UNKNOWN && entry->start && entry->end > entry->start &&
	       entry->own >= (entry->end - entry->start) / 100 * BUSY_PERCENT;
}

// The first process of all. Any other root has lost the record of its fork.
static uint32_t command_pid(const struct process_tree *tree)
{
	const struct trace_process *first = NULL;

	vector_each (entry, &tree->entries) {
		if (!first || entry->row->serial < first->serial)
			first = entry->row;
	}
	return first ? first->pid : 0;
}

void critical_chain_mark(struct process_tree *tree)
{
	SCOPED(vector_free) link_list links = links_of(tree);
	struct process_tree_entry *entries = tree->entries.items;
	uint32_t command = command_pid(tree);
	uint64_t explained_from = 0;

	vector_sort(&links, compare_links);
	vector_each (link, &links) {
		struct process_tree_entry *entry = &entries[link->entry];

		if (link->parent == NO_ID) {
			entry->is_critical = entry->row->pid == command && entry->end;
			continue;
		}
		const struct process_tree_entry *parent = &entries[link->parent];

		if (link == links.items || link[-1].parent != link->parent)
			explained_from = parent->end;
		if (link->replaced_parent) {
			entry->is_critical = parent->is_critical;
		} else if (parent->is_critical && link->end <= explained_from &&
			   !was_busy(tree, parent)) {
			entry->is_critical = true;
			explained_from = entry->start;
		}
	}
}

bool run_time_saturated(const struct run *run, uint64_t *out)
{
	const struct trace_end *end = &run->end;
	double cpus = run->row.usable_cpus;
	uint64_t own;

	if (!run_was_launched(run) || !cpus || !run->load.busy.count || !end->elapsed ||
	    !trace_cpu_time(end, &own))
		return false;
	// What other programs took is known only for the whole run, and for all CPUs together.
	double others = (double)(end->machine_time - MIN(end->machine_time, own)) / end->elapsed;

	cpus = MIN(cpus, run->row.cpu_count - others);
	*out = cpu_load_time_saturated(&run->load, MAX(cpus, 0.6), end->elapsed);
	return true;
}
