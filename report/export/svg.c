#include "report/export/svg.h"

#include <string.h>
#include <sys/param.h>

#include "base/elide.h"
#include "base/text.h"
#include "base/units.h"
#include "profile/quality.h"
#include "report/export/palette.h"

// In pixels.
enum {
	WIDTH = 1000,
	MARGIN = 12,
	HEADING = 58,
	ROW = 18,
	PADDING = 4,
	SWATCH = 10,
};

#define CHARACTER_WIDTH 6.7
#define NARROWEST_BOX 0.25
#define MIN_CHARACTERS 4

#define STYLE                                                                  \
	"text{font:11px ui-monospace,Menlo,Consolas,monospace;fill:#16191d}\n" \
	"g text{pointer-events:none}g:hover rect{stroke:#16191d}\n"            \
	".page{fill:#fff}.title{font:600 15px system-ui,sans-serif}\n"         \
	".note{font:12px system-ui,sans-serif;fill:#59616c}\n"                 \
	"@media(prefers-color-scheme:dark){"                                   \
	".page{fill:#14171c}.title{fill:#e7eaee}.note{fill:#9ba4b0}}\n"

struct box {
	uint64_t weight, start;
	uint64_t filled; // By the children that have been placed.
	uint32_t depth;
};

struct sibling {
	uint32_t parent, node;
	const char *name;
};

struct picture {
	const struct view *view;
	const struct export_options *options;
	FILE *out;
	struct box *boxes; // By node.
	uint64_t samples;
	uint32_t rows;
};

static void write_escaped(const char *text, FILE *out)
{
	AUTO(free) char *printable = text_printable(text);

	for (const char *at = printable; *at;) {
		uint32_t character;
		size_t length = text_decode(at, &character);

		if (character == '<' || character == '>' || character == '&')
			fprintf(out, "&#%u;", character);
		else if (character == 0xfffe || character == 0xffff) // XML has no way to say them.
			fputs("&#xfffd;", out);
		else
			fwrite(at, 1, length, out);
		at += length;
	}
}

static double pixels(const struct picture *picture, uint64_t weight)
{
	return (double)weight * (WIDTH - 2 * MARGIN) / MAX(picture->boxes[ROOT_NODE].weight, 1);
}

static void weigh(struct picture *picture)
{
	const struct view *view = picture->view;

	vector_each (shown, &view->events[view->first_event].buckets) {
		struct weight weight = view_bucket_of(view, shown)->weight;

		if (!export_keeps(view, shown))
			continue;
		picture->samples += weight.samples;
		picture->boxes[shown->node].weight +=
			picture->options->weigh_by_samples ? weight.samples : weight.period;
	}
	for (size_t node = view->nodes.count - 1; node != ROOT_NODE; node--)
		picture->boxes[view->nodes.items[node].parent].weight +=
			picture->boxes[node].weight;
}

static int compare_siblings(const void *left, const void *right)
{
	const struct sibling *a = left, *b = right;

	if (a->parent != b->parent)
		return COMPARE(a->parent, b->parent);
	return strcmp(a->name, b->name) ?: COMPARE(a->node, b->node);
}

// Boxes that are too narrow to see keep a depth of 0.
static void lay_out_boxes(struct picture *picture)
{
	const struct view *view = picture->view;
	SCOPED(vector_free) VECTOR(struct sibling) order = { 0 };

	for (uint32_t node = ROOT_NODE + 1; node < view->nodes.count; node++) {
		const char *name = view_text(view, view_frame_at(view, node)->key.label);

		if (pixels(picture, picture->boxes[node].weight) >= NARROWEST_BOX)
			vector_push(&order,
				    (struct sibling){ view->nodes.items[node].parent, node, name });
	}
	vector_sort(&order, compare_siblings);
	vector_each (sibling, &order) {
		struct box *parent = &picture->boxes[sibling->parent];
		struct box *box = &picture->boxes[sibling->node];

		box->start = parent->start + parent->filled;
		box->depth = parent->depth + 1;
		parent->filled += box->weight;
		picture->rows = MAX(picture->rows, box->depth);
	}
}

static struct quantity cost_of(const struct picture *picture, uint64_t weight)
{
	const struct view *view = picture->view;

	return units_in(picture->options->weigh_by_samples
				? "count"
				: profile_event_unit(view->profile, view->first_event),
			weight);
}

static void write_label(const char *name, size_t characters, FILE *out)
{
	AUTO(free) char *printable = text_printable(name);
	AUTO(free) char *label = text_elided(printable, characters);

	write_escaped(label, out);
}

static void draw_box(const struct picture *picture, uint32_t node)
{
	const struct view *view = picture->view;
	const struct frame *frame = view_frame_at(view, node);
	const struct box *box = &picture->boxes[node];
	double x = MARGIN + pixels(picture, box->start), width = pixels(picture, box->weight);
	double characters = (width - 2 * PADDING) / CHARACTER_WIDTH;
	uint32_t y = HEADING + (picture->rows - box->depth) * ROW;
	FILE *out = picture->out;

	fputs("<g><title>", out);
	write_escaped(view_text(view, frame->key.label), out);
	fputs(" in ", out);
	write_escaped(view_text(view, frame->key.object_name), out);
	fprintf(out, ": %s, ", cost_of(picture, box->weight).text);
	write_escaped(units_share(box->weight, picture->boxes[ROOT_NODE].weight).text, out);
	fprintf(out,
		"</title><rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" rx=\"2\" "
		"fill=\"%s\"/>",
		x, y, width - MIN(width / 4, 1), ROW - 1,
		code_kind_colour(code_kind_of(view, frame)));
	if (characters >= MIN_CHARACTERS) {
		fprintf(out, "<text x=\"%.2f\" y=\"%u\">", x + PADDING, y + ROW - 6);
		write_label(view_text(view, frame->key.label), characters, out);
		fputs("</text>", out);
	}
	fputs("</g>\n", out);
}

// The picture travels without the warnings, so it says what it lacks.
static void write_doubts(const struct picture *picture)
{
	const struct view *view = picture->view;
	struct quality quality = quality_of(view->profile);

	if (picture->samples < view->profile->events.items[view->first_event].total.samples)
		fputs(", filtered", picture->out);
	if (quality.lost)
		fprintf(picture->out, "; %s lost", units_count(quality.lost).text);
	if (quality.damaged || !quality.finished)
		fputs("; the trace is incomplete", picture->out);
}

static void draw_heading(const struct picture *picture)
{
	const struct view *view = picture->view;
	AUTO(free) char *command = export_command_line(view, picture->options);
	FILE *out = picture->out;

	fprintf(out, "<text class=\"title\" x=\"%d\" y=\"25\">", MARGIN);
	write_escaped(*command ? command : "Flame graph", out);
	fprintf(out, "</text>\n<text class=\"note\" x=\"%d\" y=\"44\">%s sample%s", MARGIN,
		units_count(picture->samples).text, units_plural(picture->samples));
	if (picture->samples) {
		fputs(" of ", out);
		write_escaped(profile_event_name(view->profile, view->first_event), out);
		if (!picture->options->weigh_by_samples)
			fprintf(out, ", %s",
				cost_of(picture, picture->boxes[ROOT_NODE].weight).text);
		write_doubts(picture);
	}
	fputs("</text>\n", out);
}

static void draw_legend(const struct picture *picture)
{
	bool is_drawn[CODE_KIND_LIMIT] = { 0 };
	double x = WIDTH;

	for (uint32_t node = ROOT_NODE + 1; node < picture->view->nodes.count; node++) {
		if (picture->boxes[node].depth)
			is_drawn[code_kind_of(picture->view, view_frame_at(picture->view, node))] =
				true;
	}
	for (int kind = CODE_KIND_LIMIT - 1; kind >= 0; kind--) {
		if (!is_drawn[kind])
			continue;
		x -= strlen(code_kind_name(kind)) * CHARACTER_WIDTH + SWATCH + PADDING + MARGIN;
		fprintf(picture->out,
			"<rect x=\"%.0f\" y=\"35\" width=\"%d\" height=\"%d\" rx=\"2\" "
			"fill=\"%s\"/>"
			"<text class=\"note\" x=\"%.0f\" y=\"44\">%s</text>\n",
			x, SWATCH, SWATCH, code_kind_colour(kind), x + SWATCH + PADDING,
			code_kind_name(kind));
	}
}

void export_svg(const struct view *view, const struct export_options *options, FILE *out)
{
	AUTO(free) struct box *boxes = mem_array(view->nodes.count, sizeof(*boxes));
	struct picture picture = { .view = view, .options = options, .out = out, .boxes = boxes };

	if (view->first_event < view->end_event)
		weigh(&picture);
	lay_out_boxes(&picture);

	uint32_t height = HEADING + picture.rows * ROW + MARGIN;

	fprintf(out,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" "
		"viewBox=\"0 0 %d %u\">\n<style>\n" STYLE "</style>\n"
		"<rect class=\"page\" width=\"100%%\" height=\"100%%\" rx=\"6\"/>\n",
		WIDTH, height, WIDTH, height);
	draw_heading(&picture);
	draw_legend(&picture);
	for (uint32_t node = ROOT_NODE + 1; node < view->nodes.count; node++) {
		if (boxes[node].depth)
			draw_box(&picture, node);
	}
	fputs("</svg>\n", out);
}
