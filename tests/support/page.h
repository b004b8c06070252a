// tests/support/page.h: what the tests of the HTML page share.
#pragma once

#include "tests/support/browser.h"
#include "tests/support/sketch.h"

enum {
	DESKTOP = 1280,
	PHONE = 390,
};

// In pixels from the top of the graph, and of the timeline.
#define FLAME_ROW(depth) (15 + 19 * (depth))
#define TRACK(index) (31 + 22 * (index))

// Each test runs in both browsers, which start only once.
#define IN_BROWSERS(name)                                                          \
	{ #name "_in_chromium", name, page_enter_chromium, scratch_leave, NULL },  \
	{                                                                          \
#name "_in_firefox", name, page_enter_firefox, scratch_leave, NULL \
	}
#define IN_CHROMIUM(name) cmocka_unit_test_setup_teardown(name, page_enter_chromium, scratch_leave)
#define RUN_PAGE_TESTS(tests, argc, argv) \
	(harness_start(argc, argv),       \
	 cmocka_run_group_tests_name(__FILE__, tests, NULL, page_close_browsers))

int page_enter_chromium(void **state);
int page_enter_firefox(void **state);
int page_close_browsers(void **state);

extern struct browser *browser; // The current test's.

void page_open(const char *file_and_fragment, int width);
void page_export(const char *options); // As page.html, which it opens on a desktop.
const char *page_text(const char *id);
const char *page_rows(const char *table); // Cells are parted by spaces, and rows by commas.
const char *page_search(const char *query); // Gives what the page says of the matches.
void page_choose(const char *table, const char *text); // Clicks the first row that has the text.
void page_assert_quiet(void); // It has made no request, and thrown no exception.
