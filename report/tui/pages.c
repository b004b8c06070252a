#include "report/tui/pages.h"

#include <string.h>
#include <sys/param.h>

#include "base/elide.h"
#include "base/text.h"
#include "report/annotate/listing.h"

enum {
	NARROWEST = 16
};

// Only an annotation has no title.
static void begin_page(struct browser *browser, const char *title)
{
	browser->lines = (struct scroll){ 0 };
	browser->first_column = 0;
	browser->page_is_code = !title;
	if (title)
		page_add(&browser->page, STYLE_BOLD, "%s", title);
}

// Breaks at spaces where it can.
static void add_wrapped(struct browser *browser, const char *text)
{
	AUTO(free) char *printable = text_printable(text);

	for (const char *rest = printable; *rest;) {
		AUTO(free) char *line = text_columns(rest, 0, MAX(browser->width, NARROWEST));
		char *space = rest[strlen(line)] ? strrchr(line, ' ') : NULL;

		if (space)
			space[1] = '\0';
		page_add(&browser->page, STYLE_PLAIN, "%s", line);
		rest += strlen(line);
	}
}

void pages_open_help(struct browser *browser)
{
	static const char *const lines[] = {
		"↑ ↓ j k     Move; also PgUp, PgDn, Home and End",
		"Enter → ←   Open or close a row's tree, or a branch",
		"c           Switch trees between callers, callees and wakers",
		"a           Annotate: source lines and instructions",
		"n N         In an annotation, go to the next cooler or hotter instruction",
		"i           Show the whole name",
		"/           Search: keep the rows that hold some text",
		"t           Zoom into the row's busiest thread, or out",
		"d           Zoom into the row's object, or out",
		"n           Hide or show the native frames among those of scripts",
		"Esc         Undo the search, then each zoom",
		"s           Order by Overhead (its own) or Children (with callees)",
		"e Tab       Go to the next event",
		"w           Show the warnings",
		"p           In top, pause or resume the display",
		"o           In top, show the command's and the recorder's output",
		"q           Close this page, or quit",
	};

	begin_page(browser, "Keys");
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
		add_wrapped(browser, lines[i]);
}

void pages_open_warnings(struct browser *browser)
{
	begin_page(browser, browser->warnings.count ? "Warnings" : "There are no warnings");
	vector_each (warning, &browser->warnings) {
		page_add(&browser->page, STYLE_PLAIN, "%s", "");
		add_wrapped(browser, warning->text);
	}
}

void pages_open_output(struct browser *browser)
{
	AUTO(free) char *text = mem_copy(browser->output->items, browser->output->count);

	begin_page(browser, *text ? "The latest output" : "There has been no output");
	for (char *rest = text; rest && *rest;)
		page_add(&browser->page, STYLE_PLAIN, "%s", strsep(&rest, "\n"));
	browser->lines.cursor = browser->page.count - 1;
}

void pages_open_names(struct browser *browser, const struct entry *entry)
{
	begin_page(browser, "In full");
	if (entry->depth) {
		add_wrapped(browser, view_text(browser->view, entry->frame->key.object_name));
		add_wrapped(browser, view_text(browser->view, entry->frame->key.label));
		return;
	}
	for (size_t key = 0; key < browser->tree_rows.histogram.order->count; key++)
		add_wrapped(browser,
			    histogram_text(&browser->tree_rows.histogram, entry->row, key));
}

// Orders a page's instructions from the hottest down.
static bool comes_before(const struct page_line *a, const struct page_line *b)
{
	return a->heat != b->heat ? a->heat > b->heat : a < b;
}

void pages_step_by_heat(struct browser *browser, bool to_cooler)
{
	const struct page_line *here = &browser->page.items[browser->lines.cursor];
	const struct page_line *next = NULL, *first = NULL;

	vector_each (line, &browser->page) {
		if (!line->heat)
			continue;
		if (!first || comes_before(line, first) == to_cooler)
			first = line;
		if (line != here && comes_before(here, line) == to_cooler &&
		    (!next || comes_before(line, next) == to_cooler))
			next = line;
	}
	if (!first)
		return;
	browser->lines.cursor = (next ?: first) - browser->page.items;
	browser->lines.top =
		browser->lines.cursor - MIN(browser->lines.cursor, browser->height / 2);
}

void pages_open_annotation(struct browser *browser, const struct entry *entry)
{
	SCOPED(annotation_deinit) struct annotation annotation = { 0 };
	SCOPED(page_free) text_page remarks = { 0 };
	struct diagnostics diagnostics = page_diagnostics(&remarks);
	struct annotation_request request = {
		.view = &browser->tree_rows.view,
		.event = browser->view_state.event,
		.frame = entry->frame,
		.keep_mangled = browser->filter->keep_mangled,
		.search = { browser->symfs, &diagnostics, NULL },
	};
	AUTO(error_free)
	struct error *err =
		entry->depth || sort_order_has(browser->tree_rows.histogram.order, "sym")
			? annotation_build(&request, &annotation)
			: error_new("this row is not one function's; put sym in --sort");

	if (err) {
		browser->message = mem_printf("Cannot annotate: %s", err->message);
		return;
	}
	begin_page(browser, NULL);
	vector_each (remark, &remarks)
		add_wrapped(browser, remark->text);
	vector_each (line, &browser->page)
		line->style = STYLE_FAINT;
	listing_write(&annotation,
		      &(struct listing_options){ .is_whole = true, .width = browser->width },
		      &browser->page);
}
