#include "report/tui/outline.h"

#include <string.h>
#include <xxhash.h>

#define LEAST_BRANCH_PERCENT 0.1 // Of its row.

void lens_toggle(struct lens *lens, uint64_t id)
{
	intern_item(&lens->toggles, id)->is_flipped ^= true;
}

static bool is_flipped(const struct lens *lens, uint64_t id)
{
	uint32_t index = intern_find(&lens->toggles, id);

	return index != NO_ID && lens->toggles.items[index].is_flipped;
}

void lens_deinit(struct lens *lens)
{
	free(TAKE(lens->object));
	intern_free(&lens->toggles);
}

void outline_deinit(struct outline *outline)
{
	if (outline->histogram.view) {
		vector_free(&outline->view.events[outline->view.first_event].cells);
		histogram_deinit(&outline->histogram);
	}
	free(outline->view.events);
	free(outline->view.frames.items);
	vector_free(&outline->place_frames);
	vector_free(&outline->entries);
	*outline = (struct outline){ 0 };
}

static void narrow_view(struct view *narrow, const struct view *view, const struct lens *lens)
{
	*narrow = *view;
	narrow->first_event = lens->event;
	narrow->events = mem_array(lens->event + 1, sizeof(*narrow->events));
	narrow->frames.items =
		mem_copy(view->frames.items, view->frames.count * sizeof(*view->frames.items));
	vector_each (frame, &narrow->frames) {
		if (lens->object &&
		    strcmp(lens->object, view_text(view, frame->key.object_name)) != 0)
			frame->picked = false;
	}
	vector_each (shown, &view->events[lens->event].cells) {
		const struct cell *cell = view_cell_of(view, shown);

		if (lens->has_thread &&
		    view->profile->threads.items[cell->key.thread].key.tid != lens->tid)
			continue;
		vector_push(&narrow->events[lens->event].cells, *shown);
		weight_add(&narrow->events[lens->event].total, cell->weight);
	}
}

// Of the frames that share a place, such as the `main` of two programs, the hottest stands for it.
static void choose_place_frames(struct outline *outline)
{
	const struct view *view = &outline->view;
	AUTO(free) uint64_t *periods = mem_array(view->frames.count, sizeof(*periods));

	vector_each (cell, &outline->histogram.event->cells)
		periods[view->nodes.items[cell->owner].frame] +=
			view_cell_of(view, cell)->weight.period;
	for (size_t i = 0; i < view->frames.count; i++) {
		uint32_t place = outline->histogram.frame_places[i];

		if (place == NO_ID)
			continue;
		const struct frame **chosen = &outline->place_frames.items[place];

		if (!*chosen || periods[i] > periods[*chosen - view->frames.items])
			*chosen = &view->frames.items[i];
	}
}

void outline_sum(struct outline *outline, const struct view *view,
		 const struct report_options *options, const struct lens *lens)
{
	outline_deinit(outline);
	narrow_view(&outline->view, view, lens);
	outline->has_stacks = profile_has_stacks(view->profile);
	histogram_init(&outline->histogram, &outline->view, lens->event, &options->order,
		       lens->by_children ? CHILDREN_FIRST : CHILDREN_SHOWN);
	vector_resize(&outline->place_frames, outline->histogram.places.count);
	if (sort_order_uses_frames(&options->order))
		choose_place_frames(outline);
	outline_list(outline, options, lens);
}

static uint64_t extend_id(uint64_t id, const char *text)
{
	return XXH3_64bits_withSeed(text, strlen(text), id);
}

static void add_branches(struct outline *outline, const struct lens *lens, struct entry root)
{
	SCOPED(vector_free) call_tree tree = { 0 };
	SCOPED(vector_free) VECTOR(struct entry) path = { 0 }; // The open entries above a branch.
	struct tree_options options = {
		.direction = lens->direction,
		.percent_limit = LEAST_BRANCH_PERCENT,
		.limit_is_of_row = true,
		.max_depth = UINT64_MAX,
		.by_children = true, // However the rows are ordered.
	};

	tree_build(&outline->histogram, root.row, &options, &tree);
	vector_push(&path, root);
	vector_each (branch, &tree) {
		if (branch->depth > path.count)
			continue;
		path.count = branch->depth;

		const struct entry *parent = vector_last(&path);
		const struct frame *frame = branch->frame;
		struct entry entry = {
			.id = extend_id(parent->id,
					view_text(&outline->view, frame->key.object_name)),
			.row = root.row,
			.frame = frame,
			.weight = branch->weight,
			.depth = branch->depth,
			.can_open = branch != vector_last(&tree) && branch[1].depth > branch->depth,
			.has_siblings = !branch->is_first || !branch->is_last,
		};

		entry.id = extend_id(entry.id + frame->key.kind,
				     view_text(&outline->view, frame->key.label));
		// A chain of calls runs down the page, and is open unless it was closed.
		entry.indent = parent->indent + (entry.has_siblings || parent->has_siblings);
		entry.is_open = entry.can_open && is_flipped(lens, entry.id) == entry.has_siblings;
		vector_push(&outline->entries, entry);
		if (entry.is_open)
			vector_push(&path, entry);
	}
}

void outline_list(struct outline *outline, const struct report_options *options,
		  const struct lens *lens)
{
	const struct histogram *histogram = &outline->histogram;
	size_t count = histogram_count_above(histogram, options->percent_limit);

	outline->entries.count = 0;
	for (size_t i = 0; i < count; i++) {
		const struct row *row = histogram->ranking.items[i];
		struct entry entry = { .row = row,
				       .frame = outline->place_frames.items[row->key.place],
				       .can_open = outline->has_stacks };
		bool matches = false;

		for (size_t key = 0; key < options->order.count; key++) {
			const char *text = histogram_text(histogram, row, key);

			entry.id = extend_id(entry.id, text);
			matches |= strcasestr(text, lens->search) != NULL;
		}
		if (!matches)
			continue;
		entry.is_open = entry.can_open && is_flipped(lens, entry.id);
		vector_push(&outline->entries, entry);
		if (entry.is_open)
			add_branches(outline, lens, entry);
	}
}

static bool passes_through(const struct outline *outline, uint32_t node, uint32_t place)
{
	for (; node != ROOT_NODE; node = outline->view.nodes.items[node].parent) {
		if (outline->histogram.frame_places[outline->view.nodes.items[node].frame] == place)
			return true;
	}
	return false;
}

const struct profile_thread *outline_busiest_thread(struct outline *outline, const struct row *row)
{
	const struct histogram *histogram = &outline->histogram;
	const struct profile *profile = outline->view.profile;
	AUTO(free) uint64_t *periods = mem_array(profile->threads.count, sizeof(*periods));
	uint32_t busiest = 0;

	vector_each (index, &histogram->contexts.items[row->key.context].members) {
		const struct view_cell *shown = &histogram->event->cells.items[*index];
		const struct cell *cell = view_cell_of(&outline->view, shown);

		if (!passes_through(outline, shown->node, row->key.place))
			continue;
		periods[cell->key.thread] += cell->weight.period;
		if (periods[cell->key.thread] >= periods[busiest])
			busiest = cell->key.thread;
	}
	return &profile->threads.items[busiest];
}
