#include "report/table/group_rows.h"

uint32_t group_leader_of(const struct view *view, uint32_t event)
{
	const struct profile_event *events = view->profile->events.items;
	uint32_t leader = events[event].leader;

	if (leader < view->first_event || leader >= view->end_event)
		return event;
	return events[leader].leader == leader ? leader : event;
}

// Gives each distinct key that reaches the limit one row, and finds that row in every histogram.
static void match_rows(struct group_rows *group, double percent)
{
	SCOPED(intern_free) INTERN(struct { struct row_key key; }) keys = { 0 };
	size_t width = group->events.count;

	for (size_t column = 0; column < width; column++) {
		const struct histogram *histogram = &group->histograms.items[column];
		size_t count = histogram_count_above(histogram, percent);

		for (size_t i = 0; i < count; i++)
			intern_id(&keys, histogram_key(histogram, histogram->ranking.items[i]));
	}
	group->count = keys.count;
	vector_resize(&group->cells, keys.count * width);
	for (size_t column = 0; column < width; column++) {
		const struct histogram *histogram = &group->histograms.items[column];

		vector_each (row, &histogram->rows) {
			uint32_t id = intern_find(&keys, histogram_key(histogram, row));

			if (id != NO_ID)
				group->cells.items[id * width + column] = row;
		}
	}
}

void group_rows_init(struct group_rows *group, const struct view *view, uint32_t leader,
		     bool with_members, const struct report_options *options)
{
	*group = (struct group_rows){ 0 };
	vector_push(&group->events, leader);
	for (uint32_t event = view->first_event; with_members && event < view->end_event; event++) {
		if (event != leader && group_leader_of(view, event) == leader)
			vector_push(&group->events, event);
	}
	vector_resize(&group->histograms, group->events.count);
	for (size_t i = 0; i < group->events.count; i++)
		histogram_init(&group->histograms.items[i], view, group->events.items[i],
			       &options->order, options->children);
	if (group->events.count > 1)
		match_rows(group, options->percent_limit);
	else
		group->count =
			histogram_count_above(group->histograms.items, options->percent_limit);
}

void group_rows_deinit(struct group_rows *group)
{
	vector_each (histogram, &group->histograms)
		histogram_deinit(histogram);
	vector_free(&group->events);
	vector_free(&group->histograms);
	vector_free(&group->cells);
}

// NULL if the event has no such row.
static const struct row *find_cell(const struct group_rows *group, size_t row, size_t column)
{
	if (group->events.count == 1)
		return group->histograms.items->ranking.items[row];
	return group->cells.items[row * group->events.count + column];
}

const struct row *group_rows_cell(const struct group_rows *group, size_t row, size_t column)
{
	static const struct row empty;

	return find_cell(group, row, column) ?: &empty;
}

struct row_key group_rows_key(const struct group_rows *group, size_t row)
{
	size_t column = 0;

	while (!find_cell(group, row, column))
		column++;
	return histogram_key(&group->histograms.items[column], find_cell(group, row, column));
}

void group_rows_build_tree(struct group_rows *group, size_t row, const struct tree_options *options,
			   call_tree *out)
{
	const struct row *own = find_cell(group, row, 0);

	out->count = 0;
	if (own)
		tree_build(group->histograms.items, own, options, out);
}
