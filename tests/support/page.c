#include "tests/support/page.h"

static struct browser chromium = { .driver = &chromium_driver };
static struct browser firefox = { .driver = &firefox_driver };
struct browser *browser;

int page_enter_chromium(void **state)
{
	browser = &chromium;
	return scratch_enter(state);
}

int page_enter_firefox(void **state)
{
	browser = &firefox;
	return scratch_enter(state);
}

int page_close_browsers(void **state)
{
	int status = scratch_enter(state);

	browser_close(&chromium);
	browser_close(&firefox);
	return scratch_leave(state) || status;
}

void page_open(const char *file_and_fragment, int width)
{
	browser_open(browser, file_and_fragment, width);
	browser_await(browser, "$('.is-ready') || $('#problem').textContent != 'Loading…'");
	assert_string_equal(page_text("problem"), "Loading…");
	browser_ask(browser,
		    "addEventListener('error', event => document.documentElement.dataset.error = "
		    "event.message)");
}

void page_export(const char *options)
{
	shell("$HWPROF export -o page.html %s", options);
	page_open("page.html", DESKTOP);
}

const char *page_text(const char *id)
{
	return browser_ask(browser, "$('#%s').textContent", id);
}

const char *page_rows(const char *table)
{
	return browser_ask(browser,
			   "$$('#%s tbody tr').map(row => [...row.cells].map(cell => "
			   "cell.textContent).join(' '))",
			   table);
}

const char *page_search(const char *query)
{
	browser_ask(browser, "($('#search').value = String.raw`%s`, $('#search').oninput())",
		    query);
	browser_await(browser, "$('#matched').textContent != 'searching…'");
	return page_text("matched");
}

void page_choose(const char *table, const char *text)
{
	const char *place = browser_ask(
		browser, "$$('#%s tbody tr').findIndex(row => row.textContent.includes('%s')) + 1",
		table, text);

	browser_click(browser,
		      until_test_ends(mem_printf("#%s tbody tr:nth-child(%s)", table, place)));
}

void page_assert_quiet(void)
{
	assert_string_equal(browser_ask(browser, "document.documentElement.dataset.error"),
			    "undefined");
	assert_int_equal(browser->requests, 0);
	assert_int_equal(browser->errors, 0);
}
