// report/tui/browser.h: the browser's state, and what each key does to it. It knows nothing of
// terminals: report/tui/screen.h draws it, and report/tui/terminal.h shows that.
#pragma once

#include "report/text_page.h"
#include "report/tui/tree_rows.h"
#include "symbolize/build_files.h"

// Any other key is its byte.
enum browser_key {
	BROWSER_KEY_ENTER = '\n',
	BROWSER_KEY_ESCAPE = '\033',
	BROWSER_KEY_ERASE = '\177',
	BROWSER_KEY_UP = 256,
	BROWSER_KEY_DOWN,
	BROWSER_KEY_LEFT,
	BROWSER_KEY_RIGHT,
	BROWSER_KEY_PAGE_UP,
	BROWSER_KEY_PAGE_DOWN,
	BROWSER_KEY_HOME,
	BROWSER_KEY_END,
};

struct scroll {
	size_t cursor, top;
};

struct browser {
	// The caller lends these. All other fields start as zero.
	const struct report_options *options;
	const struct filter *filter;
	const char *symfs;
	const char *status; // What a live view has to say in the title, or NULL.
	const byte_buffer *output; // Of a command that is running, or NULL.

	const struct view *view; // NULL while there is nothing to show.
	size_t width, height;
	struct view_state view_state;
	struct tree_rows tree_rows;
	struct scroll rows;
	uint64_t selected; // The entry that the cursor stays with, or 0 for whichever is first.

	text_page page; // Covers the table, unless it is empty.
	struct scroll lines;
	size_t first_column;
	bool page_is_code;

	text_page warnings;
	char *message; // Until the next key.
	bool is_searching, is_paused, is_done;
};

// Borrows the view, in place of any earlier one, and keeps what the user has chosen.
void browser_show(struct browser *browser, const struct view *view);
void browser_choose_event(struct browser *browser, uint32_t event);
uint32_t browser_next_event(const struct browser *browser); // After the last, the first.
void browser_resize(struct browser *browser, size_t width, size_t height);
size_t browser_table_height(const struct browser *browser); // In rows; at least 1.
void browser_handle_key(struct browser *browser, int key);
void browser_deinit(struct browser *browser);
