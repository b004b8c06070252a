#include "report/table/columns.h"

uint32_t columns_leader(const struct view *view, uint32_t event)
{
	const struct profile_event *events = view->profile->events.items;
	uint32_t leader = events[event].leader;

	if (leader < view->first_event || leader >= view->end_event)
		return event;
	return events[leader].leader == leader ? leader : event;
}

// A lone event's rows need no matching, so they get no index.
static void add_lone_rows(struct columns *columns, double percent)
{
	const struct histogram *leader = columns->histograms.items;
	size_t count = histogram_count_above(leader, percent);

	for (size_t i = 0; i < count; i++) {
		vector_push(&columns->rows,
			    (struct shared_row){ histogram_key(leader, leader->ranking.items[i]) });
		vector_push(&columns->cells, leader->ranking.items[i]);
	}
}

static void add_rows(struct columns *columns, const struct histogram *histogram, double percent)
{
	size_t count = histogram_count_above(histogram, percent);

	for (size_t i = 0; i < count; i++)
		intern_id(&columns->rows, histogram_key(histogram, histogram->ranking.items[i]));
}

static void fill_column(struct columns *columns, size_t column)
{
	const struct histogram *histogram = &columns->histograms.items[column];

	vector_each (row, &histogram->rows) {
		uint32_t id = intern_find(&columns->rows, histogram_key(histogram, row));

		if (id != NO_ID)
			columns->cells.items[id * columns->events.count + column] = row;
	}
}

void columns_init(struct columns *columns, const struct view *view, uint32_t leader,
		  const struct report_options *options)
{
	*columns = (struct columns){ 0 };
	vector_push(&columns->events, leader);
	for (uint32_t event = view->first_event; event < view->end_event; event++) {
		if (event != leader && columns_leader(view, event) == leader)
			vector_push(&columns->events, event);
	}
	vector_resize(&columns->histograms, columns->events.count);
	for (size_t i = 0; i < columns->events.count; i++)
		histogram_init(&columns->histograms.items[i], view, columns->events.items[i],
			       &options->order, options->children);
	if (columns->events.count == 1) {
		add_lone_rows(columns, options->percent_limit);
		return;
	}
	vector_each (histogram, &columns->histograms)
		add_rows(columns, histogram, options->percent_limit);
	vector_resize(&columns->cells, columns->rows.count * columns->events.count);
	for (size_t i = 0; i < columns->events.count; i++)
		fill_column(columns, i);
}

void columns_deinit(struct columns *columns)
{
	vector_each (histogram, &columns->histograms)
		histogram_deinit(histogram);
	vector_free(&columns->events);
	vector_free(&columns->histograms);
	intern_free(&columns->rows);
	vector_free(&columns->cells);
}

const struct row *columns_cell(const struct columns *columns, size_t row, size_t column)
{
	static const struct row weightless;

	return columns->cells.items[row * columns->events.count + column] ?: &weightless;
}

void columns_build_tree(struct columns *columns, size_t row, const struct tree_options *options,
			call_tree *out)
{
	const struct row *own = columns->cells.items[row * columns->events.count];

	out->count = 0;
	if (own)
		tree_build(columns->histograms.items, own, options, out);
}
