#include "report/table/draw_tree.h"

#include <sys/param.h>

#include "base/elide.h"
#include "base/text.h"
#include "report/table/heap_columns.h"

enum {
	SHARE_WIDTH = 12, // Wider than a row's first column, so that trees are indented.
	FORK_WIDTH = 3,
	NARROWEST_NAME = 24,
	MAX_FORKS = 32,
};

struct fork {
	uint32_t depth;
	bool has_more; // More branches follow.
};

struct drawing {
	const struct view *view;
	const struct output *output;
	const struct profile_event *event;
	struct weight whole;
	VECTOR(struct fork) forks; // Those that the current branch lies beneath.
};

static bool starts_fork(const struct branch *branch)
{
	return branch->depth == 1 || !branch->is_first || !branch->is_last;
}

// Draws the innermost forks that there is room for, and returns their width.
static size_t draw_forks(const struct drawing *drawing, bool at_fork)
{
	size_t width = drawing->output->width;
	size_t room = (width - MIN(width, SHARE_WIDTH + 1 + NARROWEST_NAME)) / FORK_WIDTH;
	size_t shown = MIN(drawing->forks.count, MIN(MAX(room, 2), MAX_FORKS));
	size_t first = drawing->forks.count - shown;

	fputs(drawing->output->faint, drawing->output->file);
	for (size_t i = first; i < drawing->forks.count; i++) {
		bool has_more = drawing->forks.items[i].has_more;

		if (first && i == first)
			fprintf(drawing->output->file, "%2zu…", MIN(first + 1, 99));
		else if (at_fork && i + 1 == drawing->forks.count)
			fputs(has_more ? "├─ " : "└─ ", drawing->output->file);
		else
			fputs(has_more ? "│  " : "   ", drawing->output->file);
	}
	fputs(drawing->output->plain, drawing->output->file);
	return shown * FORK_WIDTH;
}

static char *describe(const struct view *view, const struct frame *frame)
{
	uint32_t location = frame->key.line ?: frame->key.file;
	AUTO(free)
	char *text = mem_printf("%s%s%s%s", view_text(view, frame->key.label),
				frame->key.kind == FRAME_INLINED ? " (inlined)" : "",
				location ? "  " : "", view_text(view, location));

	return text_printable(text);
}

static void draw_line(struct drawing *drawing, const struct branch *branch, size_t repeats,
		      bool with_share)
{
	FILE *out = drawing->output->file;
	AUTO(free) char *name = describe(drawing->view, branch->frame);
	AUTO(free) char *line = repeats > 1 ? mem_printf("%s ×%zu", name, repeats) : TAKE(name);

	while (drawing->forks.count && vector_last(&drawing->forks)->depth >= branch->depth)
		drawing->forks.count--;
	if (starts_fork(branch))
		vector_push(&drawing->forks, (struct fork){ branch->depth, !branch->is_last });
	if (with_share && drawing->event->flags & EVENTS_OF_HEAP)
		fprintf(out, "%*s ", SHARE_WIDTH,
			heap_amount_text(drawing->event, branch->weight.period).text);
	else if (with_share)
		fprintf(out, "%*.2f%% ", SHARE_WIDTH - 1,
			weight_percent(branch->weight, drawing->whole));
	else
		fprintf(out, "%*s ", SHARE_WIDTH, "");

	size_t used = SHARE_WIDTH + 1 + draw_forks(drawing, starts_fork(branch));

	print_elided(line, MAX(drawing->output->width, used + NARROWEST_NAME) - used, out);
	putc('\n', out);
}

// Whether a branch only continues the one before it, with the very same samples.
static bool continues_chain(const struct branch *branch)
{
	return !starts_fork(branch) && branch->weight.samples == branch[-1].weight.samples;
}

size_t tree_draw(const call_tree *tree, const struct view *view, uint32_t event,
		 const struct output *output)
{
	struct drawing drawing = { view, output, &view->profile->events.items[event],
				   .whole = view->events[event].total };
	size_t lines = 0;

	for (size_t at = 0; at < tree->count; lines++) {
		const struct branch *branch = &tree->items[at];
		size_t repeats = 1;

		while (at + repeats < tree->count && continues_chain(&branch[repeats]) &&
		       branch[repeats].frame == branch->frame)
			repeats++;
		draw_line(&drawing, branch, repeats, !continues_chain(branch));
		at += repeats;
	}
	vector_free(&drawing.forks);
	return lines;
}
