#include "report/annotate/listing.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/elide.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "report/annotate/branches.h"

enum {
	CONTEXT = 4, // Instructions on each side of a hot one.
	MAX_HOT_LINES = 10,
	BOLD_PERCENT = 5,
	NARROWEST_NAME = 30,
	WIDEST_LINE = 160, // Even in a file, a template's name must not bury the code.
};

struct region {
	size_t first, end;
	struct weight weight;
};

typedef VECTOR(struct region) region_list;

struct lister {
	const struct annotation *annotation;
	const struct listing_options *options;
	text_page *page;
};

static const char *text_of(const struct lister *lister, uint32_t id)
{
	return profile_text(lister->annotation->profile, id);
}

static double percent_of(const struct lister *lister, struct weight weight)
{
	return weight_percent(weight, lister->annotation->weight);
}

// Fits a name into what is left of a line.
static char *short_name(const struct lister *lister, uint32_t name, size_t used)
{
	AUTO(free) char *printable = text_printable(text_of(lister, name));
	size_t width = MIN(lister->options->width, WIDEST_LINE);

	return text_elided(printable, MAX(width - MIN(width, used), NARROWEST_NAME));
}

static void write_header(const struct lister *lister)
{
	const struct annotation *annotation = lister->annotation;
	AUTO(free) char *name = short_name(lister, annotation->label, strlen("Function "));

	page_add(lister->page, STYLE_BOLD, "Function %s", name);
	page_add(lister->page, STYLE_PLAIN, "Object   %s",
		 text_of(lister, annotation->object_name));
	page_add(lister->page, STYLE_PLAIN,
		 "Samples  %s, %.2f%% of %s; the shares below are of this function",
		 units_count(annotation->weight.samples).text,
		 weight_percent(annotation->weight, annotation->event_total),
		 profile_event_name(annotation->profile, annotation->event));
}

static char *describe_line(const struct lister *lister, const struct code_line *line)
{
	AUTO(free)
	char *start =
		mem_printf("%s:%" PRIu32 "%s%s", path_base(text_of(lister, line->key.file)),
			   line->key.number, line->text ? "  " : "", text_of(lister, line->text));

	if (!line->key.inlined)
		return TAKE(start);

	AUTO(free)
	char *name =
		short_name(lister, line->key.inlined, width_of(start) + strlen("100.00%    [in ]"));

	return mem_printf("%s  [in %s]", start, name);
}

static int compare_lines(const void *left, const void *right)
{
	const struct code_line *a = left, *b = right;

	return COMPARE(b->weight.period, a->weight.period) ?: COMPARE(a->key.number, b->key.number);
}

struct code_line *listing_rank_lines(const struct annotation *annotation)
{
	struct code_line *lines =
		mem_copy(annotation->lines.items, annotation->lines.count * sizeof(*lines));

	qsort(lines, annotation->lines.count, sizeof(*lines), compare_lines);
	return lines;
}

static void write_heading(const struct lister *lister, const char *text)
{
	page_add(lister->page, STYLE_PLAIN, "%s", "");
	page_add(lister->page, STYLE_BOLD, "%s", text);
}

static void write_hot_lines(const struct lister *lister)
{
	AUTO(free) struct code_line *lines = listing_rank_lines(lister->annotation);

	for (size_t i = 0; i < MIN(lister->annotation->lines.count, MAX_HOT_LINES); i++) {
		AUTO(free) char *text = describe_line(lister, &lines[i]);

		if (!lines[i].weight.samples)
			break;
		if (!i)
			write_heading(lister, "Hottest lines");
		page_add(lister->page, STYLE_PLAIN, "%6.2f%%  %s",
			 percent_of(lister, lines[i].weight), text);
	}
}

static void write_instruction(const struct lister *lister, const struct instruction *instruction)
{
	double percent = percent_of(lister, instruction->weight);
	char share[16] = "";

	if (instruction->weight.samples)
		snprintf(share, sizeof(share), "%.2f%%", percent);

	AUTO(free)
	char *start = mem_printf("%7s  %8" PRIx64 "%s%s", share, instruction->address,
				 instruction->text ? "  " : "", text_of(lister, instruction->text));
	AUTO(free) char *callee = short_name(lister, instruction->callee, strlen(start) + 3);
	struct page_line *line =
		page_add(lister->page, percent >= BOLD_PERCENT ? STYLE_BOLD : STYLE_PLAIN,
			 *callee ? "%s <%s>" : "%s%s", start, callee);

	line->heat = instruction->weight.period;

	AUTO(free) char *branches = branches_describe(&instruction->branches);

	if (branches)
		page_add(lister->page, STYLE_PLAIN, "%21s%s", "", branches);
}

static void write_code(const struct lister *lister, size_t first, size_t end)
{
	const struct annotation *annotation = lister->annotation;
	uint32_t line = NO_ID;

	for (size_t i = first; i < end; i++) {
		const struct instruction *instruction = &annotation->instructions.items[i];

		if (instruction->line != line) {
			line = instruction->line;

			AUTO(free)
			char *text = line == NO_ID ? mem_strdup("(no line)")
						   : describe_line(lister,
								   &annotation->lines.items[line]);

			page_add(lister->page, STYLE_FAINT, "%9s%s", "", text);
		}
		write_instruction(lister, instruction);
	}
}

static int compare_regions(const void *left, const void *right)
{
	const struct region *a = left, *b = right;

	return COMPARE(b->weight.period, a->weight.period) ?: COMPARE(a->first, b->first);
}

static void find_regions(const struct lister *lister, region_list *out)
{
	const struct instruction *instructions = lister->annotation->instructions.items;
	size_t count = lister->annotation->instructions.count;
	double hottest = 0;

	for (size_t i = 0; i < count; i++)
		hottest = MAX(hottest, percent_of(lister, instructions[i].weight));
	for (size_t i = 0; i < count; i++) {
		size_t first = i - MIN(i, CONTEXT);

		if (!instructions[i].weight.samples ||
		    percent_of(lister, instructions[i].weight) <
			    MIN(lister->options->percent_limit, hottest))
			continue;
		if (!out->count || vector_last(out)->end < first)
			vector_push(out, (struct region){ .first = first });
		vector_last(out)->end = MIN(i + 1 + CONTEXT, count);
	}
	vector_each (region, out) {
		for (size_t i = region->first; i < region->end; i++)
			weight_add(&region->weight, instructions[i].weight);
	}
	vector_sort(out, compare_regions);
}

static void write_regions(const struct lister *lister)
{
	SCOPED(vector_free) region_list regions = { 0 };
	struct weight rest = lister->annotation->weight;

	find_regions(lister, &regions);
	vector_each (region, &regions) {
		AUTO(free)
		char *title = mem_printf("Region %td: %.2f%%", region - regions.items + 1,
					 percent_of(lister, region->weight));

		write_heading(lister, title);
		write_code(lister, region->first, region->end);
		rest.period -= region->weight.period;
	}
	if (!rest.period)
		return;
	page_add(lister->page, STYLE_PLAIN, "%s", "");
	page_add(lister->page, STYLE_FAINT, "… %.2f%% is elsewhere; --all shows every instruction",
		 percent_of(lister, rest));
}

static bool is_near_sample(const struct annotation *annotation, size_t index)
{
	size_t end = MIN(index + 1 + CONTEXT, annotation->lines.count);

	for (size_t i = index - MIN(index, CONTEXT); i < end; i++) {
		if (annotation->lines.items[i].weight.samples)
			return true;
	}
	return false;
}

static void write_script_line(const struct lister *lister, const struct code_line *line)
{
	double percent = percent_of(lister, line->weight);
	char share[16] = "", number[16] = "?";

	if (line->weight.samples)
		snprintf(share, sizeof(share), "%.2f%%", percent);
	if (line->key.number)
		snprintf(number, sizeof(number), "%" PRIu32, line->key.number);
	page_add(lister->page, percent >= BOLD_PERCENT ? STYLE_BOLD : STYLE_PLAIN, "%7s  %6s%s%s",
		 share, number, line->text ? "  " : "", text_of(lister, line->text))
		->heat = line->weight.period;
}

static void write_script(const struct lister *lister)
{
	const struct annotation *annotation = lister->annotation;
	uint32_t file = annotation->lines.items->key.file, last = 0;

	write_heading(lister, file ? text_of(lister, file) : "Lines");
	vector_each (line, &annotation->lines) {
		bool is_wanted = lister->options->is_whole ||
				 is_near_sample(annotation, line - annotation->lines.items);

		if (!is_wanted || (!line->text && !line->weight.samples))
			continue;
		if (last && line->text && line->key.number > last + 1)
			page_add(lister->page, STYLE_FAINT, "%14s…", "");
		write_script_line(lister, line);
		last = line->text ? line->key.number : last;
	}
}

void listing_write(const struct annotation *annotation, const struct listing_options *options,
		   text_page *out)
{
	struct lister lister = { annotation, options, out };

	write_header(&lister);
	if (annotation->is_script) {
		write_script(&lister);
		return;
	}
	write_hot_lines(&lister);
	if (options->is_whole) {
		write_heading(&lister, "Instructions");
		write_code(&lister, 0, annotation->instructions.count);
	} else {
		write_regions(&lister);
	}
}
