// The HTML pages and the SVG flame graph, in a real browser, on traces whose shares are exact.
#include "tests/support/browser.h"
#include "tests/support/sketch.h"
#include "tests/support/stacks.h"

#define IN_BROWSER(name) cmocka_unit_test_setup_teardown(name, scratch_enter, leave_browser)
#define FLAME_ROW(depth) (15 + 19 * (depth))
#define TRACK(index) (31 + 22 * (index))
#define MARKUP "</script><!--<script><img src=x onerror=alert(1)>&amp;"

static struct browser browser;

static int leave_browser(void **state)
{
	browser_close(&browser);
	return scratch_leave(state);
}

static void open_page(const char *file_and_fragment)
{
	browser_open(&browser, file_and_fragment);
	browser_await(&browser, "document.querySelector('.is-ready')");
}

static const char *text_of(const char *id)
{
	return browser_ask(&browser, "document.getElementById('%s').textContent", id);
}

// Cells are parted by spaces, and rows by commas.
static const char *rows_of(const char *table)
{
	return browser_ask(&browser,
			   "[...document.querySelectorAll('#%s tbody tr')].map(row => "
			   "[...row.cells].map(cell => cell.textContent).join(' '))",
			   table);
}

static void assert_quiet(void)
{
	browser_ask(&browser, "0"); // Collects what has happened.
	assert_int_equal(browser.requests, 0);
	assert_int_equal(browser.errors, 0);
}

// 100 ms of work, and then a wait as long.
static void open_example(void)
{
	struct sketch sketch = sketch_begin("hwprof.data");
	struct trace_event waiting = { "off-cpu",
				       .flags = EVENT_COUNTS_NANOSECONDS | EVENT_OFF_CPU };

	sketch_samples(&sketch, "main;parse;parse;libc.so!copy", 50);
	sketch_samples(&sketch, "main;parse", 10);
	sketch_thread(&sketch, "worker", 100, 101);
	sketch_samples(&sketch, "main;write;libc.so!copy", 15);
	sketch_samples(&sketch, "main;write", 25);
	sketch.next.event = writer_add(sketch.writer, &waiting);
	sketch.next.period = 100 * SKETCH_PERIOD;
	sketch_samples(&sketch, "main;sleep", 1);
	sketch_finish(&sketch);
	shell("$HWPROF export -o page.html");
	open_page("page.html");
}

TEST(the_graph_zooms_searches_and_inverts_and_the_url_keeps_the_view)
{
	open_example();
	browser_click_at(&browser, "#flame", 0.8, FLAME_ROW(2));
	assert_string_equal(text_of("current"), "write: 40.0%, 40.0 ms, 40 samples, own code");
	browser_click_at(&browser, "#flame", 0.3, FLAME_ROW(3));
	assert_contains(text_of("current"), "copy: 15.0%, 15.0 ms, 15 samples, library");

	browser_click(&browser, "#invert");
	browser_click_at(&browser, "#flame", 0.3, FLAME_ROW(1));
	assert_contains(text_of("current"), "copy: 65.0%");
	browser_press(&browser, "ArrowDown");
	browser_press(&browser, "ArrowRight");
	browser_press(&browser, "Enter");
	browser_press(&browser, "d");
	browser_press(&browser, "/");
	browser_type(&browser, "PARSE|copy");
	assert_string_equal(text_of("matched"), "75.0% matched");

	const char *colours = "getComputedStyle(document.body).backgroundColor";
	const char *background = browser_ask(&browser, "%s", colours);

	open_page(browser_ask(&browser, "'page.html' + location.hash"));
	assert_contains(text_of("current"), "write: 15.0%");
	assert_string_equal(text_of("matched"), "75.0% matched");
	assert_string_equal(browser_ask(&browser, "%s", colours), background);
	open_page("page.html#event=9&thread=77&zoom=zz.!&frame=99&sort=x&search=(&from=-1");
	assert_contains(text_of("current"), "all: 100%, 100 ms");
	assert_string_not_equal(browser_ask(&browser, "%s", colours), background);
	assert_quiet();
}

TEST(tables_count_recursion_once_and_follow_the_timeline)
{
	open_example();
	assert_string_equal(rows_of("functions"), "65.0% 65.0% copy libc.so,25.0% 40.0% write app,"
						  "10.0% 60.0% parse app,0% 100% main app");
	browser_click(&browser, "#functions th:nth-child(2) button");
	browser_click(&browser, "#functions tbody tr:nth-child(3)");
	assert_string_equal(rows_of("callers"), "60.0% main app,50.0% parse app");
	assert_contains(rows_of("callees"), "50.0% copy libc.so");

	browser_click_at(&browser, "#timeline", 0.05, TRACK(1));
	assert_string_equal(text_of("summary"), "40 of 100 samples, 40.0 ms");
	browser_click(&browser, "#clear-range");
	browser_drag(&browser, "#timeline", 0.2, 0.3, TRACK(0));
	assert_contains(rows_of("functions"), "100% 100% copy");
	assert_lacks(rows_of("functions"), "write");

	// The middle half of 200 ms holds half of the wait.
	browser_click(&browser, "#clear-range");
	browser_click_at(&browser, "#timeline", 0.5, TRACK(0));
	browser_press(&browser, "+");
	browser_press(&browser, "e");
	assert_string_equal(text_of("summary"), "1 sample, 50.0 ms");
	assert_contains(rows_of("functions"), "100% 100% sleep");
	assert_quiet();
}

TEST(markup_in_names_stays_text)
{
	struct sketch sketch = sketch_begin("hwprof.data");
	struct trace_object object = { .kind = OBJECT_FILE, .path = "/bin/<b>app" };
	struct trace_function function = { writer_add(sketch.writer, &object), 0, 16,
					   .name = MARKUP "\xff\xef\xbf\xbf" };

	sketch_thread(&sketch, MARKUP, 100, 101);
	sketch_samples_at(&sketch, sketch_frame(&sketch, ROOT_COMPLETE, function), 5);
	sketch_abandon(&sketch);
	shell("$HWPROF export -o page.html && $HWPROF export -o flame.svg");
	open_page("page.html");
	browser_click_at(&browser, "#timeline", 0.05, TRACK(0));
	assert_contains(text_of("range"), MARKUP);
	browser_click_at(&browser, "#flame", 0.5, FLAME_ROW(1));
	assert_contains(browser_ask(&browser, "document.getElementById('chosen').title"), MARKUP);
	assert_contains(rows_of("functions"), "<b>app");
	assert_string_equal(
		browser_ask(&browser, "[document.scripts.length, document.images.length]"), "2,0");
	browser_click(&browser, "#warning");
	assert_contains(browser_ask(&browser, "document.querySelector('dialog[open]').innerText"),
			"testhost");

	browser_open(&browser, "flame.svg");
	assert_contains(browser_ask(&browser, "document.querySelector('g title').textContent"),
			MARKUP "\\xff");
	assert_string_equal(browser_ask(&browser, "document.querySelector('parsererror, script')"),
			    "null");
	assert_quiet();
}

TEST(template_arguments_fold_away_but_operators_stay)
{
	struct sketch sketch = sketch_begin("hwprof.data");

	sketch_samples(&sketch, "a::operator==<char*, std::string<char> >", 4);
	sketch_samples(&sketch, "a::operator<< <b::c>", 3);
	sketch_samples(&sketch, "a<int>::operator->", 2);
	sketch_samples(&sketch, "<Vec<T> as Drop>::drop", 1);
	sketch_finish(&sketch);
	shell("$HWPROF export -o page.html");
	open_page("page.html");
	assert_string_equal(rows_of("functions"), "40.0% 40.0% a::operator==<…> app,"
						  "30.0% 30.0% a::operator<< <…> app,"
						  "20.0% 20.0% a<…>::operator-> app,"
						  "10.0% 10.0% <Vec<…> as Drop>::drop app");
}

TEST(the_browser_would_notice_a_request)
{
	shell("echo '<img src=absent.png>' > page.html");
	browser_open(&browser, "page.html");
	assert_int_equal(browser.requests, 1);
}

static void sketch_side(const char *path, const char *stack, unsigned count)
{
	struct sketch sketch = sketch_begin(path);

	sketch_samples(&sketch, "main;steady", 100);
	sketch_samples(&sketch, stack, count);
	sketch_finish(&sketch);
}

TEST(a_diff_shows_absolute_cost_and_what_vanished)
{
	sketch_side("a", "main;gone", 100);
	sketch_side("b", "main;added", 200);
	shell("$HWPROF diff -o diff.html a b");
	open_page("diff.html");
	assert_contains(text_of("summary"), "200 ms → 300 ms, +100 ms");
	assert_contains(rows_of("functions"), "added · app 0 200 ms +200 ms");
	assert_contains(text_of("warnings"), "no change is confirmed");
	browser_click_at(&browser, "#flame", 0.6, FLAME_ROW(2));
	assert_string_equal(text_of("current"), "gone: 100 ms → 0 (−100 ms)");
	browser_press(&browser, "Escape");
	browser_click_at(&browser, "#flame", 0.9, FLAME_ROW(2));
	assert_string_equal(text_of("current"), "steady: 100 ms → 100 ms (0)");
	assert_quiet();
}

TEST(the_picture_has_boxes_in_proportion)
{
	sketch_side("hwprof.data", "main;hot", 300);

	const char *picture = shell("$HWPROF export --format svg").out;

	assert_contains(
		picture,
		"hot in app: 300 ms, 75.0%</title><rect x=\"12.00\" y=\"58\" width=\"731.00\"");
	assert_contains(picture, "steady in app: 100 ms, 25.0%</title><rect x=\"744.00\"");
	assert_contains(shell("$HWPROF export --format svg --focus absent").out, "0 samples");
	assert_contains(try_shell("$HWPROF diff -o out.txt").err, "name it FILE.html");
	assert_contains(try_shell("$HWPROF diff -o out.html --event elapsed").err, "no stacks");
}

TEST(arguments_stay_out_unless_asked_for)
{
	need_perf_events();
	build_program("shares", "");
	shell("$HWPROF record -g ./shares 50 0 other && $HWPROF record -g ./shares 50 0 hunter2");
	for (const char *const *command =
		     (const char *[]){ "export -o out.html", "export -o out.svg",
				       "diff -o out.html", NULL };
	     *command; command++) {
		shell("$HWPROF %s && ! grep -q hunter2 out.* && rm out.*", *command);
		shell("$HWPROF %s --with-args && grep -q hunter2 out.* && rm out.*", *command);
	}
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_BROWSER(the_graph_zooms_searches_and_inverts_and_the_url_keeps_the_view),
		IN_BROWSER(tables_count_recursion_once_and_follow_the_timeline),
		IN_BROWSER(markup_in_names_stays_text),
		IN_BROWSER(template_arguments_fold_away_but_operators_stay),
		IN_BROWSER(the_browser_would_notice_a_request),
		IN_BROWSER(a_diff_shows_absolute_cost_and_what_vanished),
		IN_SCRATCH(the_picture_has_boxes_in_proportion),
		IN_SCRATCH(arguments_stay_out_unless_asked_for),
	};

	return RUN_TESTS(tests, argc, argv);
}
