#include "report/html/page_source.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/file.h"
#include "profile/waits.h"
#include "report/annotate/annotation.h"

#define MIN_PERCENT 0.1

enum {
	MAX_FUNCTIONS = 50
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
			     const struct view *view, uint32_t event, const struct frame *frame)
{
	SCOPED(annotation_deinit) struct annotation annotation = { 0 };
	SCOPED(note_log_deinit) struct note_log log = { 0 };
	struct diagnostics diagnostics = note_log_diagnostics(&log);
	struct annotation_request request = {
		.view = view,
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

// For each node, the innermost frame of a script on its path, or ROOT_NODE.
static uint32_t *script_nodes_of(const struct view *view)
{
	uint32_t *nodes = mem_array(view->nodes.count, sizeof(*nodes));

	for (uint32_t node = ROOT_NODE + 1; node < view->nodes.count; node++)
		nodes[node] = view_frame_at(view, node)->key.kind == FRAME_SCRIPT
				      ? node
				      : nodes[view->nodes.items[node].parent];
	return nodes;
}

// `charged` gives the node that gets each node's samples, as --charge-to would; NULL keeps them.
static void write_hottest(struct document *document, const struct page_tree *tree, uint32_t event,
			  const uint32_t *charged, bool of_scripts)
{
	AUTO(free) struct view_event *events = mem_array(event + 1, sizeof(*events));
	SCOPED(intern_free) hot_function_table functions = { 0 };
	struct view view = *document->view;

	events[event].total = view.events[event].total;
	vector_each (shown, &view.events[event].buckets) {
		uint32_t node = charged ? charged[shown->node] : shown->node;

		if (export_keeps(&view, shown) && node != ROOT_NODE &&
		    (view_frame_at(&view, node)->key.kind == FRAME_SCRIPT) == of_scripts)
			vector_push(&events[event].buckets,
				    (struct view_bucket){ shown->bucket, node, node });
	}
	view.events = events;
	rank_functions(&view, event, &functions);
	for (size_t i = 0; i < MIN(functions.count, MAX_FUNCTIONS); i++) {
		const struct hot_function *hot = &functions.items[i];

		if (weight_percent(hot->weight, events[event].total) >= MIN_PERCENT)
			write_annotation(document, tree, &view, event,
					 &view.frames.items[hot->key]);
	}
	vector_free(&events[event].buckets);
}

// A script's line takes in the native code that it calls, and a wait is shown at the program's
// call.
void page_source_write(struct document *document, const struct page_tree *tree, uint32_t event)
{
	const struct view *view = document->view;
	bool is_waiting = view->profile->events.items[event].flags & EVENT_OFF_CPU;
	AUTO(free) uint32_t *script_nodes = script_nodes_of(view);
	AUTO(free) uint32_t *own_nodes = is_waiting ? view_own_nodes(view) : NULL;

	document_begin_packed(document);
	write_hottest(document, tree, event, script_nodes, true);
	write_hottest(document, tree, event, own_nodes, false);
	document_end_packed(document, "annotations");
}
