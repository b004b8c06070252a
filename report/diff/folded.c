#include "report/diff/folded.h"

#include <string.h>

#include "symbolize/folded_name.h"

// A function that some build has folded. Those of one row form a tree.
struct member {
	struct {
		uint32_t object_name, name;
	} key;
	uint32_t parent; // Itself, for the root.

	// Of the root, for the whole row.
	VECTOR(const char *) names;
	uint32_t first_list, label;
	bool is_uneven, is_picked;
};

typedef INTERN(struct member) member_table;

static uint32_t root_of(member_table *members, uint32_t id)
{
	struct member *items = members->items;

	while (items[id].parent != id)
		id = items[id].parent = items[items[id].parent].parent;
	return id;
}

static void join_names(struct view *view, member_table *members, const struct frame *frame)
{
	const char *list = view_text(view, frame->folded_names);
	uint32_t root = NO_ID;

	for (char *name; (name = folded_name_next(&list)); free(name)) {
		size_t known = members->count;
		uint32_t id = intern_id(members, { frame->key.object_name,
						   strings_add(&view->profile->strings, name) });

		if (id == known)
			members->items[id].parent = id;
		id = root_of(members, id);
		root = root == NO_ID ? id : root;
		members->items[id].parent = root;
	}
}

// The root of the frame's row, or NULL if it has nothing to do with folding.
static struct member *row_of(struct view *view, member_table *members, const struct frame *frame)
{
	const char *list = view_text(view, frame->folded_names ?: frame->plain_name);
	AUTO(free) char *first = folded_name_next(&list);
	uint32_t id = intern_find(
		members, { frame->key.object_name, strings_add(&view->profile->strings, first) });

	return id == INTERN_NONE || frame->key.kind != FRAME_NATIVE
		       ? NULL
		       : &members->items[root_of(members, id)];
}

static int compare_names(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static uint32_t label_of(struct view *view, struct member *row)
{
	SCOPED(vector_free) byte_buffer list = { 0 };

	vector_sort(&row->names, compare_names);
	vector_each (name, &row->names)
		folded_name_append(&list, *name);

	AUTO(free) char *label = folded_name_shorten((const char *)list.items);

	return strings_add(&view->profile->strings, label);
}

void match_folded_frames(struct view *view)
{
	SCOPED(intern_free) member_table members = { 0 };

	vector_each (frame, &view->frames) {
		if (frame->folded_names)
			join_names(view, &members, frame);
	}
	if (!members.count)
		return;
	for (uint32_t id = 0; id < members.count; id++) {
		struct member *row = &members.items[root_of(&members, id)];

		vector_push(&row->names, view_text(view, members.items[id].key.name));
	}
	vector_each (frame, &view->frames) {
		struct member *row = row_of(view, &members, frame);
		uint32_t list = frame->folded_names ?: frame->plain_name;

		if (!row)
			continue;
		row->first_list = row->first_list ?: list;
		row->is_uneven |= list != row->first_list;
		row->is_picked |= frame->picked;
	}
	vector_each (frame, &view->frames) {
		struct member *row = row_of(view, &members, frame);

		if (!row || !row->is_uneven)
			continue;
		frame->key.label = row->label = row->label ?: label_of(view, row);
		frame->picked = row->is_picked;
	}
	vector_each (member, &members)
		vector_free(&member->names);
}
