// report/table/print_json.c: the table as JSON. A tree is a flat list with depths, as few parsers
// take nesting as deep as a stack.
#include "base/json.h"
#include "profile/quality.h"
#include "report/table/metrics.h"

static void write_weight(struct json *json, struct weight weight, struct weight whole)
{
	json_count(json, "samples", weight.samples);
	json_count(json, "period", weight.period);
	json_real(json, "overhead", weight_percent(weight, whole));
}

static void write_tree(struct json *json, struct histogram *histogram, const struct row *row,
		       const struct tree_options *options)
{
	SCOPED(vector_free) call_tree tree = { 0 };

	tree_build(histogram, row, options, &tree);
	json_begin_array(json, "tree");
	vector_each (branch, &tree) {
		json_begin_object(json, NULL);
		json_count(json, "depth", branch->depth);
		json_text(json, "dso", view_text(histogram->view, branch->frame->key.object_name));
		json_text(json, "sym", view_text(histogram->view, branch->frame->key.label));
		if (branch->frame->key.kind == FRAME_INLINED)
			json_bool(json, "inlined", true);
		if (branch->frame->key.line)
			json_text(json, "srcline",
				  view_text(histogram->view, branch->frame->key.line));
		write_weight(json, branch->weight, histogram->event->total);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_metric_list(struct json *json, const struct table_metrics *metrics)
{
	json_begin_array(json, "metrics");
	vector_each (index, &metrics->shown) {
		const struct metric *metric = &metrics->formulas->metrics.items[*index];

		json_begin_object(json, NULL);
		json_text(json, "name", metric->name);
		json_text(json, "label", metric->label);
		json_text(json, "unit", metric->unit);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_metrics(struct json *json, const struct table_metrics *metrics,
			  struct row_key key)
{
	struct row_metrics row;

	table_metrics_of_row(metrics, intern_find(&metrics->columns->rows, key), &row);
	json_begin_object(json, "metrics");
	vector_each (index, &metrics->shown)
		json_real(json, metrics->formulas->metrics.items[*index].name, row.values[*index]);
	json_end_object(json);
	if (row.verdict)
		json_text(json, "verdict", row.verdict);
}

static void write_row(struct json *json, struct histogram *histogram, const struct row *row,
		      const struct table_metrics *metrics, const struct report_options *options)
{
	json_begin_object(json, NULL);
	for (size_t key = 0; key < options->order.count; key++)
		json_text(json, options->order.keys[key]->name,
			  histogram_text(histogram, row, key));
	write_weight(json, row->own, histogram->event->total);
	if (options->children != CHILDREN_OFF)
		json_real(json, "children", weight_percent(row->total, histogram->event->total));
	if (metrics->shown.count)
		write_metrics(json, metrics, histogram_key(histogram, row));
	if (options->tree.direction != TREE_NONE)
		write_tree(json, histogram, row, &options->tree);
	json_end_object(json);
}

static void write_event(struct json *json, const struct view *view, uint32_t event,
			const struct formula_set *formulas, const struct report_options *options)
{
	SCOPED(histogram_deinit) struct histogram histogram;
	SCOPED(columns_deinit) struct columns columns = { 0 };
	SCOPED(table_metrics_deinit) struct table_metrics metrics = { 0 };

	if (formulas->metrics.count && columns_leader(view, event) == event) {
		columns_init(&columns, view, event, options);
		intern_index(&columns.rows);
		table_metrics_init(&metrics, formulas, &columns);
	}
	histogram_init(&histogram, view, event, &options->order, options->children);

	size_t count = histogram_count_above(&histogram, options->percent_limit);

	json_begin_object(json, NULL);
	json_text(json, "name", profile_event_name(view->profile, event));
	json_text(json, "unit", profile_event_unit(view->profile, event));
	json_count(json, "samples", histogram.event->total.samples);
	json_count(json, "period", histogram.event->total.period);
	if (metrics.shown.count)
		write_metric_list(json, &metrics);
	json_begin_array(json, "rows");
	for (size_t i = 0; i < count; i++)
		write_row(json, &histogram, histogram.ranking.items[i], &metrics, options);
	json_end_array(json);
	json_end_object(json);
}

void report_begin_json(struct json *json)
{
	json_begin_object(json, NULL);
	json_begin_array(json, "events");
}

void report_end_json(struct json *json, const struct profile *profile)
{
	struct quality quality = quality_of(profile);

	json_end_array(json);
	json_begin_object(json, "quality");
	json_count(json, "lost", quality.lost);
	json_count(json, "truncated", quality.truncated);
	json_bool(json, "finished", quality.finished);
	json_bool(json, "damaged", quality.damaged);
	json_end_object(json);
	json_end_object(json);
}

void report_print_json(const struct view *view, const struct report_options *options,
		       const struct output *output)
{
	struct json json = { .out = output->file };
	SCOPED(formula_set_deinit) struct formula_set formulas = { 0 };

	error_free(profile_formulas(view->profile, &formulas));
	report_begin_json(&json);
	for (uint32_t event = view->first_event; event < view->end_event; event++)
		write_event(&json, view, event, &formulas, options);
	report_end_json(&json, view->profile);
}
