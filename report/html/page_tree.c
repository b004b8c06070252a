#include "report/html/page_tree.h"

#include "profile/frame_names.h"
#include "report/export/palette.h"

struct node_links {
	uint32_t first_child, next_sibling; // ROOT_NODE ends a list.
};

// A frame has few callees, so a node names its frame by its index among those seen so far. Frames
// are numbered as add_frame does.
struct callee {
	struct {
		uint32_t caller, frame;
	} key;
	uint32_t index;
};

struct tree_writer {
	struct page_tree *tree;
	INTERN(struct callee) callees;
	uint32_t *callee_counts; // By frame plus one; the first is the root's.
	byte_buffer steps, new_callees;
};

void page_tree_init(struct page_tree *tree, const struct view *view)
{
	*tree = (struct page_tree){ view, mem_array(view->nodes.count, sizeof(uint32_t)),
				    .count = 1 };
}

void page_tree_deinit(struct page_tree *tree)
{
	free(tree->ids);
	intern_free(&tree->functions);
}

void page_tree_use(struct page_tree *tree, uint32_t node)
{
	for (; node != ROOT_NODE && !tree->ids[node]; node = tree->view->nodes.items[node].parent)
		tree->ids[node] = NO_ID;
}

uint32_t page_tree_function(const struct page_tree *tree, const struct frame *frame)
{
	return intern_find(&tree->functions, { frame->key.object_name, frame->key.label });
}

// Twice the function's id, plus one if the frame is inlined.
static uint32_t add_frame(struct page_tree *tree, const struct frame *frame)
{
	uint32_t id = intern_id(&tree->functions, { frame->key.object_name, frame->key.label });
	struct page_function *function = &tree->functions.items[id];
	bool is_inlined = frame->key.kind == FRAME_INLINED;

	if (!function->frame || !is_inlined)
		function->frame = frame;
	return 2 * id + is_inlined;
}

// A step is 0 to leave a node, or else one more than the index of the callee to enter.
static void enter(struct tree_writer *writer, uint32_t node)
{
	const struct view *view = writer->tree->view;
	uint32_t parent = view->nodes.items[node].parent;
	uint32_t caller =
		parent == ROOT_NODE ? 0 : add_frame(writer->tree, view_frame_at(view, parent)) + 1;
	uint32_t frame = add_frame(writer->tree, view_frame_at(view, node));
	size_t known = writer->callees.count;
	struct callee *callee = intern_item(&writer->callees, { caller, frame });

	if (writer->callees.count > known) {
		callee->index = writer->callee_counts[caller]++;
		buffer_varint(&writer->new_callees, frame);
	}
	buffer_varint(&writer->steps, callee->index + 1);
	writer->tree->ids[node] = writer->tree->count++;
}

static void walk(struct tree_writer *writer)
{
	const struct view *view = writer->tree->view;
	AUTO(free) struct node_links *links = mem_array(view->nodes.count, sizeof(*links));

	for (uint32_t node = view->nodes.count - 1; node != ROOT_NODE; node--) {
		struct node_links *parent = &links[view->nodes.items[node].parent];

		if (!writer->tree->ids[node])
			continue;
		links[node].next_sibling = parent->first_child;
		parent->first_child = node;
	}
	for (uint32_t node = links[ROOT_NODE].first_child; node != ROOT_NODE;) {
		uint32_t next = links[node].first_child;

		enter(writer, node);
		while (next == ROOT_NODE && node != ROOT_NODE) {
			buffer_varint(&writer->steps, 0);
			next = links[node].next_sibling;
			node = view->nodes.items[node].parent;
		}
		node = next;
	}
}

static void write_kinds(struct json *json)
{
	json_begin_array(json, "kinds");
	for (enum code_kind kind = 0; kind < CODE_KIND_LIMIT; kind++) {
		json_begin_object(json, NULL);
		json_text(json, "name", code_kind_name(kind));
		json_text(json, "colour", code_kind_colour(kind));
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_name(void *document, const char *name)
{
	document_text(document, NULL, name);
}

static void write_functions(const struct page_tree *tree, struct document *document)
{
	struct json *json = &document->json;

	document_begin_packed(document);
	vector_each (function, &tree->functions) {
		json_begin_array(json, NULL);
		json_count(json, NULL, code_kind_of(tree->view, function->frame));
		document_text(document, NULL, view_text(tree->view, function->key.object_name));
		frame_visit_names(tree->view, function->frame,
				  (struct name_visitor){ write_name, document });
		json_end_array(json);
	}
	document_end_packed(document, "functions");
}

void page_tree_write(struct page_tree *tree, struct document *document)
{
	AUTO(free) uint32_t *counts = mem_array(2 * tree->view->frames.count + 1, sizeof(*counts));
	struct tree_writer writer = { tree, .callee_counts = counts };

	walk(&writer);
	intern_free(&writer.callees);
	write_kinds(&document->json);
	write_functions(tree, document);
	document_numbers(document, "steps", &writer.steps);
	document_numbers(document, "callees", &writer.new_callees);
}
