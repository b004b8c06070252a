#include "report/tui/browser.h"

#include <string.h>
#include <sys/param.h>

#include "report/diagnostics/warnings.h"
#include "report/opening_event.h"
#include "report/tui/pages.h"

enum {
	SIDEWAYS_STEP = 20,
	LINES_AROUND_TABLE = 3, // The title, the columns' titles and the hints.
	LINES_AROUND_PAGE = 1,
};

static size_t height_without(const struct browser *browser, size_t lines)
{
	return browser->height > lines ? browser->height - lines : 1;
}

size_t browser_table_height(const struct browser *browser)
{
	return height_without(browser, LINES_AROUND_TABLE);
}

static size_t page_height(const struct browser *browser)
{
	return height_without(browser, LINES_AROUND_PAGE);
}

static void keep_in_sight(struct scroll *scroll, size_t count, size_t shown)
{
	scroll->cursor = MIN(scroll->cursor, count ? count - 1 : 0);
	scroll->top = MIN(MIN(scroll->top, scroll->cursor), count - MIN(count, shown));
	if (scroll->cursor >= scroll->top + shown)
		scroll->top = scroll->cursor + 1 - shown;
}

static void keep_cursors_in_sight(struct browser *browser)
{
	keep_in_sight(&browser->rows, browser->tree_rows.entries.count,
		      browser_table_height(browser));
	keep_in_sight(&browser->lines, browser->page.count, page_height(browser));
}

// False if the key is not one that moves.
static bool move_cursor(struct scroll *scroll, int key, size_t count, size_t shown)
{
	if (key == BROWSER_KEY_UP || key == 'k')
		scroll->cursor -= scroll->cursor > 0;
	else if (key == BROWSER_KEY_DOWN || key == 'j')
		scroll->cursor++;
	else if (key == BROWSER_KEY_PAGE_UP || key == 'b')
		*scroll = (struct scroll){ scroll->cursor - MIN(scroll->cursor, shown),
					   scroll->top - MIN(scroll->top, shown) };
	else if (key == BROWSER_KEY_PAGE_DOWN || key == ' ')
		*scroll = (struct scroll){ scroll->cursor + shown, scroll->top + shown };
	else if (key == BROWSER_KEY_HOME || key == 'g')
		scroll->cursor = 0;
	else if (key == BROWSER_KEY_END || key == 'G')
		scroll->cursor = count;
	else
		return false;
	keep_in_sight(scroll, count, shown);
	return true;
}

static const struct entry *current_entry(const struct browser *browser)
{
	const struct tree_rows *tree_rows = &browser->tree_rows;

	return tree_rows->entries.count ? &tree_rows->entries.items[browser->rows.cursor] : NULL;
}

static void find_selected(struct browser *browser)
{
	browser->rows.cursor = 0;
	vector_each (entry, &browser->tree_rows.entries) {
		if (entry->id == browser->selected)
			browser->rows.cursor = entry - browser->tree_rows.entries.items;
	}
	keep_cursors_in_sight(browser);
}

static void sum_again(struct browser *browser)
{
	tree_rows_sum(&browser->tree_rows, browser->view, browser->options, &browser->view_state);
	find_selected(browser);
}

static void list_again(struct browser *browser)
{
	tree_rows_list(&browser->tree_rows, browser->options, &browser->view_state);
	find_selected(browser);
}

void browser_show(struct browser *browser, const struct view *view)
{
	struct view_state *view_state = &browser->view_state;
	struct diagnostics diagnostics = page_diagnostics(&browser->warnings);

	if (view_state->direction == TREE_NONE) {
		view_state->event = opening_event(view);
		view_state->by_children = browser->options->children == CHILDREN_FIRST;
		view_state->direction = browser->options->tree.direction
						?: (view_state->by_children ? TREE_DOWN : TREE_UP);
	}
	if (view_state->event < view->first_event || view_state->event >= view->end_event)
		view_state->event = view->first_event;
	browser->view = view;
	page_free(&browser->warnings);
	if (!browser->status) { // A live recording would always be called unfinished.
		warn_of_damage(view->profile, &diagnostics);
		warn_of_problems(view->profile, &diagnostics);
	}
	warn_of_idle_patterns(view, browser->filter, &diagnostics);
	sum_again(browser);
}

void browser_choose_event(struct browser *browser, uint32_t event)
{
	browser->view_state.event = event;
	sum_again(browser);
}

uint32_t browser_next_event(const struct browser *browser)
{
	uint32_t next = browser->view_state.event + 1;

	return next < browser->view->end_event ? next : browser->view->first_event;
}

void browser_resize(struct browser *browser, size_t width, size_t height)
{
	browser->width = width;
	browser->height = height;
	keep_cursors_in_sight(browser);
}

void browser_deinit(struct browser *browser)
{
	tree_rows_deinit(&browser->tree_rows);
	view_state_deinit(&browser->view_state);
	page_free(&browser->page);
	page_free(&browser->warnings);
	free(browser->message);
}

static void show_message(struct browser *browser, const char *message)
{
	browser->message = mem_strdup(message);
}

static void explain_if_no_tree(struct browser *browser)
{
	const struct tree_rows *tree_rows = &browser->tree_rows;
	const struct entry *entry = current_entry(browser);

	if (!entry->is_open || (entry != vector_last(&tree_rows->entries) && entry[1].depth))
		return;
	if (entry->row->key.context == tree_rows->histogram.idle_context)
		show_message(browser, "These threads hardly ran; --sort " WAIT_ORDER " lists them");
	else if (tree_rows_show_wakers(tree_rows, &browser->view_state))
		show_message(browser,
			     "No thread is known to have woken it; --sort waker says what did");
	else
		show_message(browser, browser->view_state.direction == TREE_UP
					      ? "It has no callers"
					      : "It has no callees");
}

static void toggle_entry(struct browser *browser, const struct entry *entry)
{
	if (!browser->tree_rows.has_stacks)
		show_message(browser, "There are no call stacks; record with -g");
	if (!entry->can_open)
		return;
	browser->selected = entry->id;
	view_state_toggle(&browser->view_state, entry->id);
	list_again(browser);
	explain_if_no_tree(browser);
}

static void close_or_climb(struct browser *browser, const struct entry *entry)
{
	const struct entry *parent = entry;

	if (entry->is_open && (entry->has_siblings || !entry->depth)) {
		toggle_entry(browser, entry);
		return;
	}
	while (parent->depth && (parent->depth >= entry->depth || !parent->has_siblings))
		parent--;
	browser->selected = parent->id;
	find_selected(browser);
}

static void switch_tree_direction(struct browser *browser, const struct entry *entry)
{
	struct view_state *view_state = &browser->view_state;
	bool had_wakers = tree_rows_show_wakers(&browser->tree_rows, view_state);

	while (entry->depth)
		entry--;
	// From callers to wakers, if there can be any, and on to callees.
	view_state->of_wakers = !had_wakers && view_state->direction == TREE_UP;
	view_state->of_wakers = tree_rows_show_wakers(&browser->tree_rows, view_state);
	if (!view_state->of_wakers)
		view_state->direction = view_state->direction == TREE_UP ? TREE_DOWN : TREE_UP;
	browser->selected = entry->id;
	if (!entry->is_open) {
		toggle_entry(browser, entry);
		return;
	}
	list_again(browser);
	explain_if_no_tree(browser);
}

static void zoom_thread(struct browser *browser, const struct entry *entry)
{
	struct view_state *view_state = &browser->view_state;

	view_state->zoom.has_thread = !view_state->zoom.has_thread && entry;
	if (view_state->zoom.has_thread)
		view_state->zoom.tid =
			tree_rows_busiest_thread(&browser->tree_rows, entry->row)->key.tid;
	sum_again(browser);
}

static void zoom_object(struct browser *browser, const struct entry *entry)
{
	struct view_state *view_state = &browser->view_state;

	if (view_state->zoom.object)
		free(TAKE(view_state->zoom.object));
	else if (entry && entry->frame &&
		 (entry->depth || sort_order_has(browser->tree_rows.histogram.order, "dso")))
		view_state->zoom.object =
			mem_strdup(view_text(browser->view, entry->frame->key.object_name));
	else
		show_message(browser, "This row is not one object's; put dso in --sort");
	sum_again(browser);
}

static void toggle_native_frames(struct browser *browser)
{
	if (!profile_has_scripts(browser->view->profile))
		show_message(browser, "There are no frames of Python, Java or JavaScript");
	else if (browser->filter->query.frames == FRAMES_OF_SCRIPTS)
		show_message(browser, "Native frames were not loaded; leave out --no-native");
	else
		browser->view_state.zoom.hides_native ^= true;
	sum_again(browser);
}

static void next_event(struct browser *browser)
{
	const struct view *view = browser->view;

	if (view->end_event - view->first_event == 1)
		show_message(browser, "There is only this event");
	browser_choose_event(browser, browser_next_event(browser));
}

static void undo_search_or_zoom(struct browser *browser)
{
	struct view_state *view_state = &browser->view_state;

	if (*view_state->search)
		*view_state->search = '\0';
	else if (view_state->zoom.object)
		free(TAKE(view_state->zoom.object));
	else
		view_state->zoom.has_thread = false;
	sum_again(browser);
}

static void press_on_entry(struct browser *browser, int key, const struct entry *entry)
{
	if (key == BROWSER_KEY_ENTER ||
	    ((key == BROWSER_KEY_RIGHT || key == 'l') && !entry->is_open))
		toggle_entry(browser, entry);
	else if (key == BROWSER_KEY_LEFT || key == 'h')
		close_or_climb(browser, entry);
	else if (key == 'c')
		switch_tree_direction(browser, entry);
	else if (key == 'a')
		pages_open_annotation(browser, entry);
	else if (key == 'i')
		pages_open_names(browser, entry);
}

static void press_on_table(struct browser *browser, int key)
{
	const struct entry *entry = current_entry(browser);

	if (move_cursor(&browser->rows, key, browser->tree_rows.entries.count,
			browser_table_height(browser))) {
		browser->selected = browser->rows.cursor ? current_entry(browser)->id : 0;
	} else if (key == '/') {
		browser->is_searching = true;
	} else if (key == 't') {
		zoom_thread(browser, entry);
	} else if (key == 'd') {
		zoom_object(browser, entry);
	} else if (key == 'n') {
		toggle_native_frames(browser);
	} else if (key == 'e' || key == '\t') {
		next_event(browser);
	} else if (key == 's') {
		browser->view_state.by_children ^= true;
		browser->selected = 0;
		sum_again(browser);
	} else if (key == BROWSER_KEY_ESCAPE) {
		undo_search_or_zoom(browser);
	} else if (entry) {
		press_on_entry(browser, key, entry);
	}
}

static void press_in_search(struct browser *browser, int key)
{
	char *search = browser->view_state.search;
	size_t length = strlen(search);

	if (key == BROWSER_KEY_ESCAPE) {
		length = 0;
	} else if (key == BROWSER_KEY_ERASE) {
		while (length && (search[--length] & 0xc0) == 0x80) // Within a UTF-8 character.
			continue;
	} else if (key >= ' ' && key < BROWSER_KEY_UP &&
		   length + 1 < sizeof(browser->view_state.search)) {
		search[length++] = key;
	}
	search[length] = '\0';
	browser->is_searching =
		key != BROWSER_KEY_ESCAPE && key != BROWSER_KEY_ENTER && key < BROWSER_KEY_UP;
	list_again(browser);
}

static void press_on_page(struct browser *browser, int key)
{
	if (move_cursor(&browser->lines, key, browser->page.count, page_height(browser)))
		return;
	if (key == 'q' || key == BROWSER_KEY_ESCAPE ||
	    (key == BROWSER_KEY_LEFT && !browser->first_column))
		page_free(&browser->page);
	else if (key == BROWSER_KEY_LEFT || key == 'h')
		browser->first_column -= MIN(browser->first_column, SIDEWAYS_STEP);
	else if (key == BROWSER_KEY_RIGHT || key == 'l')
		browser->first_column += SIDEWAYS_STEP;
	else if (key == 'n' || key == '\t' || key == 'N')
		pages_step_by_heat(browser, key != 'N');
}

void browser_handle_key(struct browser *browser, int key)
{
	free(TAKE(browser->message));
	if (browser->is_searching)
		press_in_search(browser, key);
	else if (browser->page.count)
		press_on_page(browser, key);
	else if (key == 'q')
		browser->is_done = true;
	else if (key == '?')
		pages_open_help(browser);
	else if (key == 'w')
		pages_open_warnings(browser);
	else if (key == 'o' && browser->output)
		pages_open_output(browser);
	else if (key == 'p' && browser->status)
		browser->is_paused ^= true;
	else if (browser->view)
		press_on_table(browser, key);
	keep_cursors_in_sight(browser);
}
