#include "report/html/page_source.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/file.h"
#include "report/annotate/annotation.h"

#define LEAST_PERCENT 0.1

enum {
	MOST_FUNCTIONS = 50
};

struct hot_function {
	uint32_t key; // Its frame.
	struct weight weight; // With that of the code that was inlined in it.
};

typedef INTERN(struct hot_function) hot_function_table;

static int compare_hot_functions(const void *left, const void *right)
{
	const struct hot_function *a = left, *b = right;

	return COMPARE(b->weight.period, a->weight.period) ?: COMPARE(a->key, b->key);
}

static void rank_functions(const struct view *view, uint32_t event, hot_function_table *out)
{
	vector_each (shown, &view->events[event].buckets) {
		uint32_t node = shown->node;

		while (view_frame_at(view, node)->key.kind == FRAME_INLINED)
			node = view->nodes.items[node].parent;
		if (export_keeps(view, shown))
			weight_add(&intern_item(out, view->nodes.items[node].frame)->weight,
				   view_bucket_of(view, shown)->weight);
	}
	vector_sort(out, compare_hot_functions); // Nothing is looked up in it from here on.
}

static void write_text(struct document *document, const char *key, uint32_t text)
{
	document_text(document, key, view_text(document->view, text));
}

static void write_cost(struct document *document, struct weight weight)
{
	json_count(&document->json, "cost",
		   document->options->weigh_by_samples ? weight.samples : weight.period);
}

static void write_lines(struct document *document, const struct annotation *annotation)
{
	struct json *json = &document->json;

	json_begin_array(json, "lines");
	vector_each (line, &annotation->lines) {
		AUTO(free) char *text = mem_strdup(view_text(document->view, line->text));

		for (char *tab = text; (tab = strchr(tab, '\t'));)
			*tab = ' ';
		json_begin_object(json, NULL);
		document_text(document, "file",
			      path_base(view_text(document->view, line->key.file)));
		json_count(json, "number", line->key.number);
		write_text(document, "inlined", line->key.inlined);
		document_text(document, "text", text);
		write_cost(document, line->weight);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_instructions(struct document *document, const struct annotation *annotation)
{
	struct json *json = &document->json;

	json_begin_array(json, "instructions");
	vector_each (instruction, &annotation->instructions) {
		AUTO(free) char *address = mem_printf("%" PRIx64, instruction->address);

		json_begin_object(json, NULL);
		json_text(json, "address", address);
		write_text(document, "text", instruction->text);
		write_text(document, "callee", instruction->callee);
		if (instruction->line != NO_ID)
			json_count(json, "line", instruction->line);
		write_cost(document, instruction->weight);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_annotation(struct document *document, const struct page_tree *tree,
			     uint32_t event, const struct frame *frame)
{
	SCOPED(annotation_deinit) struct annotation annotation = { 0 };
	SCOPED(note_log_deinit) struct note_log log = { 0 };
	struct diagnostics diagnostics = note_log_diagnostics(&log);
	struct annotation_request request = {
		.view = document->view,
		.event = event,
		.frame = frame,
		.keep_mangled = document->options->keep_mangled,
		.search = { document->options->symfs, &diagnostics, NULL },
	};
	AUTO(error_free) struct error *err = annotation_build(&request, &annotation);
	struct json *json = &document->json;

	if (err) // It is a placeholder, and has no code.
		return;
	json_begin_object(json, NULL);
	json_count(json, "func", page_tree_function(tree, frame));
	write_cost(document, annotation.weight);
	json_count(json, "samples", annotation.weight.samples);
	json_begin_array(json, "notes");
	document_notes(document, &log);
	json_end_array(json);
	write_lines(document, &annotation);
	write_instructions(document, &annotation);
	json_end_object(json);
}

void page_source_write(struct document *document, const struct page_tree *tree, uint32_t event)
{
	const struct view *view = document->view;
	SCOPED(intern_free) hot_function_table functions = { 0 };

	rank_functions(view, event, &functions);
	document_begin_packed(document);
	for (size_t i = 0; i < MIN(functions.count, MOST_FUNCTIONS); i++) {
		const struct hot_function *hot = &functions.items[i];

		if (weight_percent(hot->weight, view->events[event].total) >= LEAST_PERCENT)
			write_annotation(document, tree, event, &view->frames.items[hot->key]);
	}
	document_end_packed(document, "annotations");
}
