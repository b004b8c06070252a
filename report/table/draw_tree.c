#include "report/table/draw_tree.h"

#include <sys/param.h>

#include "base/elide.h"
#include "base/text.h"

enum {
	SHARE_WIDTH = 12, // Two more than a row's first column and its gap, which sets trees off.
	FORK_WIDTH = 3,
	NARROWEST_NAME = 24,
	MOST_FORKS = 32,
};

struct fork {
	uint32_t depth;
	bool goes_on; // More branches follow.
};

struct pen {
	const struct view *view;
	const struct output *output;
	struct weight whole;
	VECTOR(struct fork) forks; // Those that the current branch lies beneath.
};

static bool starts_fork(const struct branch *branch)
{
	return branch->depth == 1 || !branch->is_first || !branch->is_last;
}

// Draws the innermost forks that there is room for, and returns their width.
static size_t draw_forks(const struct pen *pen, bool at_fork)
{
	size_t width = pen->output->width;
	size_t room = (width - MIN(width, SHARE_WIDTH + 1 + NARROWEST_NAME)) / FORK_WIDTH;
	size_t shown = MIN(pen->forks.count, MIN(MAX(room, 2), MOST_FORKS));
	size_t first = pen->forks.count - shown;

	fputs(pen->output->faint, pen->output->file);
	for (size_t i = first; i < pen->forks.count; i++) {
		bool goes_on = pen->forks.items[i].goes_on;

		if (first && i == first)
			fprintf(pen->output->file, "%2zu…", MIN(first + 1, 99));
		else if (at_fork && i + 1 == pen->forks.count)
			fputs(goes_on ? "├─ " : "└─ ", pen->output->file);
		else
			fputs(goes_on ? "│  " : "   ", pen->output->file);
	}
	fputs(pen->output->plain, pen->output->file);
	return shown * FORK_WIDTH;
}

static char *describe(const struct view *view, const struct frame *frame)
{
	uint32_t place = frame->key.line ?: frame->key.file;
	AUTO(free)
	char *text = mem_printf("%s%s%s%s", view_text(view, frame->key.label),
				frame->key.kind == FRAME_INLINED ? " (inlined)" : "",
				place ? "  " : "", view_text(view, place));

	return text_printable(text);
}

static void draw_line(struct pen *pen, const struct branch *branch, size_t repeats, bool with_share)
{
	FILE *out = pen->output->file;
	AUTO(free) char *name = describe(pen->view, branch->frame);
	AUTO(free) char *line = repeats > 1 ? mem_printf("%s ×%zu", name, repeats) : TAKE(name);

	while (pen->forks.count && vector_last(&pen->forks)->depth >= branch->depth)
		pen->forks.count--;
	if (starts_fork(branch))
		vector_push(&pen->forks, (struct fork){ branch->depth, !branch->is_last });
	if (with_share)
		fprintf(out, "%*.2f%% ", SHARE_WIDTH - 1,
			weight_percent(branch->weight, pen->whole));
	else
		fprintf(out, "%*s ", SHARE_WIDTH, "");

	size_t used = SHARE_WIDTH + 1 + draw_forks(pen, starts_fork(branch));

	print_elided(line, MAX(pen->output->width, used + NARROWEST_NAME) - used, out);
	putc('\n', out);
}

// Whether a branch only carries on the one before it, with the very same samples.
static bool carries_on(const struct branch *branch)
{
	return !starts_fork(branch) && branch->weight.samples == branch[-1].weight.samples;
}

size_t tree_draw(const call_tree *tree, const struct view *view, struct weight whole,
		 const struct output *output)
{
	struct pen pen = { .view = view, .output = output, .whole = whole };
	size_t lines = 0;

	for (size_t at = 0; at < tree->count; lines++) {
		const struct branch *branch = &tree->items[at];
		size_t repeats = 1;

		while (at + repeats < tree->count && carries_on(&branch[repeats]) &&
		       branch[repeats].frame == branch->frame)
			repeats++;
		draw_line(&pen, branch, repeats, !carries_on(branch));
		at += repeats;
	}
	vector_free(&pen.forks);
	return lines;
}
