// report/table/print_csv.c: the table as CSV. Each branch of a tree is a record that repeats the
// keys of its row.
#include "base/csv.h"
#include "report/table/print.h"

static void write_titles(struct csv *csv, const struct report_options *options)
{
	csv_text(csv, "event");
	for (size_t key = 0; key < options->order.count; key++)
		csv_text(csv, options->order.keys[key]->name);
	csv_text(csv, "samples");
	csv_text(csv, "period");
	csv_text(csv, "overhead");
	if (options->children != CHILDREN_OFF)
		csv_text(csv, "children");
	if (options->tree.direction != TREE_NONE) {
		csv_text(csv, "depth");
		csv_text(csv, "frame_dso");
		csv_text(csv, "frame_sym");
	}
	csv_end_record(csv);
}

// Writes the row itself if `branch` is NULL.
static void write_record(struct csv *csv, const struct histogram *histogram, const struct row *row,
			 const struct branch *branch, const struct report_options *options)
{
	const struct view *view = histogram->view;
	struct weight weight = branch ? branch->weight : row->own;

	csv_text(csv, profile_event_name(view->profile, histogram->event - view->events));
	for (size_t key = 0; key < options->order.count; key++)
		csv_text(csv, histogram_text(histogram, row, key));
	csv_count(csv, weight.samples);
	csv_count(csv, weight.period);
	csv_real(csv, weight_percent(weight, histogram->event->total));
	if (options->children != CHILDREN_OFF && branch)
		csv_text(csv, "");
	else if (options->children != CHILDREN_OFF)
		csv_real(csv, weight_percent(row->total, histogram->event->total));
	if (options->tree.direction != TREE_NONE) {
		csv_count(csv, branch ? branch->depth : 0);
		csv_text(csv, branch ? view_text(view, branch->frame->key.object_name) : "");
		csv_text(csv, branch ? view_text(view, branch->frame->key.label) : "");
	}
	csv_end_record(csv);
}

static void write_event(struct csv *csv, const struct view *view, uint32_t event,
			const struct report_options *options)
{
	SCOPED(vector_free) call_tree tree = { 0 };
	SCOPED(histogram_deinit) struct histogram histogram;

	histogram_init(&histogram, view, event, &options->order, options->children);

	size_t count = histogram_count_above(&histogram, options->percent_limit);

	for (size_t i = 0; i < count; i++) {
		const struct row *row = histogram.ranking.items[i];

		write_record(csv, &histogram, row, NULL, options);
		tree_build(&histogram, row, &options->tree, &tree);
		vector_each (branch, &tree)
			write_record(csv, &histogram, row, branch, options);
	}
}

void report_print_csv(const struct view *view, const struct report_options *options,
		      const struct output *output)
{
	struct csv csv = { .out = output->file };

	write_titles(&csv, options);
	for (uint32_t event = view->first_event; event < view->end_event; event++)
		write_event(&csv, view, event, options);
}
