#include "report/html/diff_page.h"

#include <math.h>
#include <string.h>

#include "report/diff/differences.h"
#include "report/html/facts.h"
#include "report/html/page_tree.h"

// Each node's own cost, summed over the runs that count.
static void write_costs(struct document *document, const struct page_tree *tree,
			const struct diff *diff, enum side side)
{
	const struct view *view = diff->view;
	AUTO(free) bool *counts = mem_array(view->profile->runs.count, sizeof(*counts));
	AUTO(free) uint64_t *costs = mem_array(tree->count, sizeof(*costs));
	byte_buffer varints = { 0 };

	for (size_t i = 0; i < diff->run_sets->run_count[side]; i++) {
		vector_each (run, &run_sets_run(diff->run_sets, side, i)->runs)
			counts[*run - view->profile->runs.items] = true;
	}
	vector_each (shown, &view->events[diff->run_sets->event].buckets) {
		const struct profile_bucket *bucket = view_bucket_of(view, shown);

		if (counts[bucket->key.run] && export_keeps(view, shown))
			costs[tree->ids[shown->node]] += bucket->weight.period;
	}
	for (size_t node = 0; node < tree->count; node++)
		buffer_varint(&varints, costs[node]);
	json_begin_object(&document->json, side == BEFORE ? "before" : "after");
	json_count(&document->json, "runs", diff->run_sets->run_count[side]);
	document_numbers(document, "costs", &varints);
	json_end_object(&document->json);
}

static void write_change(struct json *json, const struct diff *diff, const struct change *change)
{
	json_real(json, "before", change->before);
	json_real(json, "after", change->after);
	json_real(json, "change", change->change);
	json_real(json, "margin", change_margin(change));
	json_text(json, "verdict", diff_verdict_word(diff, change->verdict));
}

// A command line is cut after the program's name, unless arguments were asked for.
static void write_row_text(struct document *document, const struct sort_key *key, const char *text)
{
	bool is_secret = key == sort_key_named("cmdline") && !document->options->with_arguments;
	AUTO(free) char *shown = mem_copy(text, is_secret ? strcspn(text, " ") : strlen(text));

	document_text(document, NULL, shown);
}

static void write_rows(struct document *document, const struct diff *diff, double percent_limit)
{
	struct json *json = &document->json;

	json_begin_array(json, "keys");
	for (size_t key = 0; key < diff->order->count; key++)
		json_text(json, NULL, diff->order->keys[key]->name);
	json_end_array(json);
	json_begin_array(json, "rows");
	vector_each (row, &diff->rows) {
		if (fabs(row->change.change) < diff->total.before * percent_limit / 100)
			continue;
		json_begin_object(json, NULL);
		json_begin_array(json, "texts");
		for (size_t key = 0; key < diff->order->count; key++)
			write_row_text(document, diff->order->keys[key],
				       view_text(diff->view, row->key.texts[key]));
		json_end_array(json);
		write_change(json, diff, &row->change);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_diff(struct document *document, const struct diff *diff, double percent_limit)
{
	SCOPED(page_tree_deinit) struct page_tree tree;
	struct json *json = &document->json;

	page_tree_init(&tree, diff->view);
	vector_each (shown, &diff->view->events[diff->run_sets->event].buckets) {
		if (export_keeps(diff->view, shown))
			page_tree_use(&tree, shown->node);
	}
	page_tree_write(&tree, document);
	json_begin_object(json, "diff");
	document_text(document, "event", diff_event_name(diff));
	json_text(json, "unit", diff_unit(diff));
	write_costs(document, &tree, diff, BEFORE);
	write_costs(document, &tree, diff, AFTER);
	json_begin_object(json, "total");
	write_change(json, diff, &diff->total);
	json_end_object(json);
	write_rows(document, diff, percent_limit);
	json_end_object(json);
}

void diff_write_page(const struct diff *diff, double percent_limit,
		     const struct export_options *options, struct note_log *log, FILE *out)
{
	struct diagnostics diagnostics = note_log_diagnostics(log);
	struct document document;

	document_begin(&document, diff->view, options, out);
	json_begin_array(&document.json, "sections");
	facts_of_run(&document, "First run before",
		     run_sets_run(diff->run_sets, BEFORE, 0)->runs.items[0]);
	facts_of_run(&document, "First run after",
		     run_sets_run(diff->run_sets, AFTER, 0)->runs.items[0]);
	facts_of_quality(&document);
	json_end_array(&document.json);

	run_sets_warn_of_differences(diff->run_sets, options->with_arguments, &diagnostics);
	run_sets_note_if_unconfirmed(diff->run_sets, &diagnostics);
	document_warnings(&document, log);
	write_diff(&document, diff, percent_limit);
	document_end(&document);
}
