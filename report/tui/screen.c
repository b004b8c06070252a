#include "report/tui/screen.h"

#include <string.h>
#include <sys/param.h>

#include "base/elide.h"
#include "base/text.h"
#include "base/units.h"
#include "report/table/heap_columns.h"

enum {
	MARK_WIDTH = 2,
	NARROWEST_NAME = 12,
	ROOM_FOR_ALL_KEYS = 60, // Below this, only the last key has a column.
	ROOM_FOR_BOTH_SHARES = 40,
};

static char *describe_zoom(const struct view_state *view_state)
{
	const struct view_zoom *zoom = &view_state->zoom;
	AUTO(free) char *thread = zoom->has_thread ? mem_printf(" [thread %u]", zoom->tid) : NULL;
	AUTO(free) char *object = zoom->object ? mem_printf(" [%s]", zoom->object) : NULL;
	AUTO(free)
	char *search = *view_state->search ? mem_printf(" [/%s]", view_state->search) : NULL;

	return mem_printf("%s%s%s%s", zoom->hides_native ? " [no native]" : "", thread ?: "",
			  object ?: "", search ?: "");
}

// The event that is shown, if it is one of the heap's.
static const struct profile_event *heap_event_of(const struct browser *browser)
{
	const struct profile *profile = browser->view->profile;
	uint32_t event = browser->view_state.event;

	if (event >= profile->events.count ||
	    !(profile->events.items[event].flags & EVENTS_OF_HEAP))
		return NULL;
	return &profile->events.items[event];
}

static void add_heap_cells(struct table *table, const struct profile_event *event,
			   struct weight weight)
{
	AUTO(free) char *error = heap_error_text(event, weight);

	table_add_cell(table, heap_amount_text(event, weight.period).text);
	table_add_cell(table, error);
}

static void add_wait_cells(struct table *table, const struct row *row,
			   const struct wait_lengths *lengths)
{
	table_add_cell(table, units_duration(row->own.period).text);
	table_add_cell(table, lengths->count ? units_duration(lengths->longest).text : "");
}

static void draw_title(const struct browser *browser, const char *ending, text_page *out)
{
	const struct view_state *view_state = &browser->view_state;
	uint64_t samples = browser->tree_rows.histogram.event->total.samples;
	const char *status = browser->is_paused ? "paused" : browser->status;
	AUTO(free) char *zoom = describe_zoom(view_state);
	AUTO(free)
	char *total =
		heap_event_of(browser)
			? heap_describe_total(heap_event_of(browser),
					      browser->tree_rows.histogram.event->total)
			: mem_printf("%s sample%s of %s", units_count(samples).text,
				     units_plural(samples),
				     profile_event_name(browser->view->profile, view_state->event));

	page_add(out, STYLE_PLAIN, "%s%s%s%s%s", total, zoom, status ? "; " : "", status ?: "",
		 ending);
}

static void fill_table(const struct browser *browser, const struct entry *first,
		       const struct entry *end, struct table *table)
{
	const struct histogram *histogram = &browser->tree_rows.histogram;
	struct sort_order order = *histogram->order;
	bool is_narrow = browser->width < ROOM_FOR_ALL_KEYS;

	// The last key of the usual table of waits is the thread's name, which says least.
	if (is_narrow && order.gathers_idle)
		order.count--;

	size_t first_key = is_narrow && !order.gathers_idle ? order.count - 1 : 0;
	const struct wait_lengths *lengths = is_narrow ? NULL : browser->tree_rows.wait_lengths;
	bool by_children = browser->view_state.by_children;
	bool has_both = browser->tree_rows.has_stacks && browser->width >= ROOM_FOR_BOTH_SHARES &&
			browser->options->children != CHILDREN_OFF &&
			sort_order_uses_frames(&order);
	const struct profile_event *heap = first_key ? NULL : heap_event_of(browser);
	const char *own = heap_event_of(browser) ? "Share" : "Overhead";

	if (heap) {
		table_add_column(table, heap_amount_title(heap), COLUMN_NUMBER);
		table_add_column(table, "Error", COLUMN_NUMBER);
	}
	table_add_column(table, by_children ? "Children" : own, COLUMN_NUMBER);
	if (has_both)
		table_add_column(table, by_children ? own : "Children", COLUMN_NUMBER);
	if (browser->options->show_samples)
		table_add_column(table, "Samples", COLUMN_NUMBER);
	if (lengths) {
		table_add_column(table, "Time", COLUMN_NUMBER);
		table_add_column(table, "Longest", COLUMN_NUMBER);
	}
	report_add_key_columns(table, &order, first_key);
	for (const struct entry *entry = first; entry < end; entry++) {
		if (entry->depth)
			continue;
		if (heap)
			add_heap_cells(table, heap, histogram_weight(histogram, entry->row));
		report_add_share(table, histogram, histogram_weight(histogram, entry->row));
		if (has_both)
			report_add_share(table, histogram,
					 by_children ? entry->row->own : entry->row->total);
		if (browser->options->show_samples)
			table_add_cell(table, units_count(entry->row->own.samples).text);
		if (lengths)
			add_wait_cells(table, entry->row,
				       &lengths[entry->row - histogram->rows.items]);
		for (size_t key = first_key; key < order.count; key++)
			table_add_cell(table, histogram_text(histogram, entry->row, key));
	}
}

// The titles and then the rows, a line each.
static char *print_table(const struct browser *browser, const struct entry *first,
			 const struct entry *end)
{
	SCOPED(table_deinit) struct table table = { 0 };
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		mem_exhausted();
	struct output output = output_plain(out, browser->width - MIN(browser->width, MARK_WIDTH));

	fill_table(browser, first, end, &table);
	table_print(&table, &output);
	fclose(out);
	return text;
}

static const char *mark_of(const struct entry *entry)
{
	return entry->is_open ? "-" : entry->can_open ? "+" : " ";
}

static char *describe_branch(const struct browser *browser, const struct entry *entry)
{
	bool is_link = entry->is_open && !entry->has_siblings;
	const char *suffix = entry->frame->key.kind == FRAME_INLINED ? " (inlined)" : "";
	const struct profile_event *heap = heap_event_of(browser);
	struct quantity amount =
		heap ? heap_amount_text(heap, entry->weight.period)
		     : units_percent(weight_percent(entry->weight,
						    browser->tree_rows.histogram.event->total));
	AUTO(free)
	char *start = mem_printf("%*s%s %*s  ", (int)MIN(2 * entry->indent + 3, browser->width / 3),
				 "", is_link ? "│" : mark_of(entry),
				 (int)strlen(heap ? "1,000,000" : "100.00%"), amount.text);
	AUTO(free) char *label = text_printable(view_text(browser->view, entry->frame->key.label));
	size_t left = browser->width - MIN(browser->width, width_of(start) + strlen(suffix));
	AUTO(free) char *name = text_elided(label, MAX(left, NARROWEST_NAME));

	return mem_printf("%s%s%s", start, name, suffix);
}

static const char *describe_trees(const struct browser *browser)
{
	if (!browser->tree_rows.has_stacks)
		return "";
	if (tree_rows_show_wakers(&browser->tree_rows, &browser->view_state))
		return "; trees show wakers";
	return browser->view_state.direction == TREE_UP ? "; trees show callers"
							: "; trees show callees";
}

static void draw_table(const struct browser *browser, text_page *out)
{
	const struct tree_rows *tree_rows = &browser->tree_rows;
	size_t room = browser_table_height(browser);

	draw_title(browser, describe_trees(browser), out);
	if (!tree_rows->entries.count) {
		page_add(out, STYLE_PLAIN, "No rows to show.");
		return;
	}

	const struct entry *first = tree_rows->entries.items + browser->rows.top;
	const struct entry *end = first + MIN(room, tree_rows->entries.count - browser->rows.top);
	AUTO(free) char *table = print_table(browser, first, end);
	char *rest = table;

	page_add(out, STYLE_BOLD, "  %s", strsep(&rest, "\n"));
	for (const struct entry *entry = first; entry < end; entry++) {
		bool is_selected = entry == &tree_rows->entries.items[browser->rows.cursor];
		AUTO(free)
		char *text = entry->depth
				     ? describe_branch(browser, entry)
				     : mem_printf("%s %s", mark_of(entry), strsep(&rest, "\n"));

		page_add(out, is_selected ? STYLE_SELECTED : STYLE_PLAIN, "%s", text);
	}
}

static void draw_page(const struct browser *browser, text_page *out)
{
	for (size_t i = browser->lines.top; i < browser->page.count && out->count < browser->height;
	     i++) {
		const struct page_line *line = &browser->page.items[i];
		AUTO(free)
		char *text = text_columns(line->text, browser->first_column, browser->width);

		page_add(out, i == browser->lines.cursor ? STYLE_SELECTED : line->style, "%s",
			 text);
	}
}

// Names the next event, so that the user knows that there are others.
static char *hint_at_events(const struct browser *browser)
{
	const struct view *view = browser->view;

	if (!view || view->end_event - view->first_event < 2)
		return mem_strdup("");
	return mem_printf("e %s  ", profile_event_name(view->profile, browser_next_event(browser)));
}

static void draw_hints(const struct browser *browser, text_page *out)
{
	AUTO(free) char *events = hint_at_events(browser);

	if (browser->message)
		page_add(out, STYLE_BOLD, "%s", browser->message);
	else if (browser->is_searching)
		page_add(out, STYLE_BOLD, "/%s_", browser->view_state.search);
	else if (browser->page.count)
		page_add(out, STYLE_FAINT, "q back  %s← → scroll",
			 browser->page_is_code ? "n hottest instruction, then the next  " : "");
	else
		page_add(out, STYLE_FAINT,
			 "? help  q quit  %s%s%sEnter open  c %s  a annotate  / search",
			 browser->warnings.count ? "w WARNINGS  " : "",
			 browser->output && browser->output->count ? "o output  " : "", events,
			 browser->tree_rows.has_waits ? "callers/wakers" : "callers/callees");
}

void screen_draw(const struct browser *browser, text_page *out)
{
	if (!browser->height)
		return;
	if (browser->page.count)
		draw_page(browser, out);
	else if (browser->view)
		draw_table(browser, out);
	else
		page_add(out, STYLE_PLAIN, "No samples yet; %s", browser->status);
	while (out->count >= browser->height)
		free(out->items[--out->count].text);
	while (out->count + 1 < browser->height)
		page_add(out, STYLE_PLAIN, "%s", "");
	draw_hints(browser, out);
	vector_each (line, out) {
		AUTO(free) char *whole = line->text;

		line->text = text_columns(whole, 0, browser->width);
	}
}

void screen_print(const struct browser *browser, size_t rows, FILE *out)
{
	const struct entry *first = browser->tree_rows.entries.items;
	size_t count = MIN(rows, browser->tree_rows.entries.count);
	SCOPED(page_free) text_page title = { 0 };
	AUTO(free) char *table = count ? print_table(browser, first, first + count) : NULL;

	draw_title(browser, "", &title);
	fprintf(out, "%s\n%s\n", title.items->text, table ?: "No rows to show.\n");
}
