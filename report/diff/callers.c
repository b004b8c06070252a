#include "report/diff/callers.h"

#include <string.h>

#include "base/text.h"

enum {
	MAX_ROWS = 10,
	MAX_STEPS_UP = 4, // Up the stack.
	MAX_CALLERS_OF_ONE = 3,
};

// Some of a row's samples, followed up their stack as far as one node.
struct path {
	uint32_t node, column;
	double cost;
};

typedef VECTOR(struct path) path_list;

struct caller {
	uint32_t key; // Its label.
};

static uint32_t label_at(const struct view *view, uint32_t node)
{
	return view_frame_at(view, node)->key.label;
}

// Moves each path to the next function up, past any recursion, and drops those that have none.
static void step_up(const struct view *view, path_list *paths)
{
	size_t kept = 0;

	vector_each (path, paths) {
		uint32_t label = label_at(view, path->node);

		while (path->node != ROOT_NODE && label_at(view, path->node) == label)
			path->node = view->nodes.items[path->node].parent;
		if (path->node != ROOT_NODE &&
		    view_frame_at(view, path->node)->key.kind != FRAME_TRUNCATED)
			paths->items[kept++] = *path;
	}
	paths->count = kept;
}

// Gives the labels of the callers under which the cost has changed in the row's direction.
static size_t changed_callers(const struct diff *diff, const path_list *paths, enum verdict verdict,
			      uint32_t out[MAX_CALLERS_OF_ONE + 1])
{
	size_t run_count = diff->run_sets->runs.count, found = 0;
	SCOPED(intern_free) INTERN(struct caller) callers = { 0 };

	vector_each (path, paths)
		intern_id(&callers, label_at(diff->view, path->node));

	AUTO(free) double *costs = mem_array(callers.count * run_count, sizeof(*costs));
	AUTO(free) struct change *changes = mem_array(callers.count, sizeof(*changes));

	vector_each (path, paths) {
		size_t id = intern_id(&callers, label_at(diff->view, path->node));

		costs[id * run_count + path->column] += path->cost;
	}
	significance_of_rows(&diff->experiment, costs, callers.count, changes);
	for (size_t id = 0; id < callers.count && found <= MAX_CALLERS_OF_ONE; id++) {
		if (changes[id].verdict == verdict)
			out[found++] = callers.items[id].key;
	}
	return found;
}

static void keep_only(const struct view *view, path_list *paths, uint32_t label)
{
	size_t kept = 0;

	vector_each (path, paths) {
		if (label_at(view, path->node) == label)
			paths->items[kept++] = *path;
	}
	paths->count = kept;
}

// "parse < load < main", and at a fork "parse < load, reload". NULL if no caller stands out.
static char *follow_up(const struct diff *diff, path_list *paths, enum verdict verdict)
{
	uint32_t labels[MAX_CALLERS_OF_ONE + 1];
	char *text = NULL;

	for (int step = 0; step < MAX_STEPS_UP; step++) {
		step_up(diff->view, paths);

		size_t count = changed_callers(diff, paths, verdict, labels);

		for (size_t i = 0; i < count; i++)
			text_append(&text, i ? ", " : " < ",
				    i < MAX_CALLERS_OF_ONE ? view_text(diff->view, labels[i])
							   : "and others");
		if (count != 1 || strcmp(view_text(diff->view, labels[0]), "main") == 0)
			break;
		keep_only(diff->view, paths, labels[0]);
	}
	return text;
}

static uint32_t callers_of(const struct diff *diff, const struct histogram *histogram,
			   const struct row *row, enum verdict verdict)
{
	SCOPED(vector_free) path_list paths = { 0 };

	vector_each (index, &row->buckets) {
		const struct view_bucket *shown = &histogram->event->buckets.items[*index];
		const struct profile_bucket *bucket = view_bucket_of(diff->view, shown);
		uint32_t column = diff->columns[bucket->key.run];

		if (column != NO_ID)
			vector_push(&paths,
				    (struct path){ shown->owner, column, bucket->weight.period });
	}
	AUTO(free) char *text = follow_up(diff, &paths, verdict);

	return text ? profile_add_text(diff->view->profile, "%s", text) : 0;
}

void diff_find_callers(struct diff *diff)
{
	size_t done = 0;

	if (!diff->rows.count || diff->by_children || !sort_order_has(diff->order, "sym"))
		return;
	SCOPED(histogram_deinit) struct histogram histogram;

	histogram_init(&histogram, diff->view, diff->run_sets->event, diff->order, CHILDREN_OFF);
	vector_each (changed, &diff->rows) {
		if (!change_is_confirmed(&changed->change) || done++ >= MAX_ROWS)
			continue;
		vector_each (row, &histogram.rows) {
			struct row_key key = histogram_key(&histogram, row);

			if (memcmp(&key, &changed->key, sizeof(key)) == 0)
				changed->callers =
					callers_of(diff, &histogram, row, changed->change.verdict);
		}
	}
}
