// The HTML pages and the SVG flame graph, in real browsers, on traces whose shares are exact.
#include "tests/support/page.h"
#include "tests/support/stacks.h"

#define MARKUP "</script><!--<script><img src=x onerror=alert(1)>&amp;"
#define SCOPES "acme::storage::detail::replication::BlockCacheShard::"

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
	page_open("page.html#event=0", DESKTOP);
}

TEST(the_graph_zooms_searches_and_inverts_and_the_url_keeps_the_view)
{
	open_example();
	browser_click_at(browser, "#flame", 0.8, FLAME_ROW(2));
	assert_string_equal(page_text("current"), "write 40.0%, 40.0 ms, 40 samples, own code");
	browser_click_at(browser, "#flame", 0.3, FLAME_ROW(3));
	assert_contains(page_text("current"), "copy 15.0%, 15.0 ms, 15 samples, library");

	browser_click(browser, "#invert");
	browser_click_at(browser, "#flame", 0.3, FLAME_ROW(1));
	assert_contains(page_text("current"), "copy 65.0%");
	browser_press(browser, "ArrowDown");
	browser_press(browser, "ArrowRight");
	browser_press(browser, "Enter");
	browser_press(browser, "d");
	browser_press(browser, "/");
	browser_type(browser, "COP");
	assert_string_equal(page_text("matched"), "65.0% matched");

	const char *colours = "getComputedStyle(document.body).backgroundColor";
	const char *background = browser_ask(browser, "%s", colours);

	page_open(browser_ask(browser, "'page.html' + location.hash"), DESKTOP);
	assert_contains(page_text("current"), "write 15.0%");
	assert_string_equal(page_text("matched"), "65.0% matched");
	assert_string_equal(browser_ask(browser, "%s", colours), background);
	page_open("page.html#event=9&thread=77&zoom=zz.!&func=99&process=5&view=x&sort=x&"
		  "search=(&from=-1",
		  DESKTOP);
	assert_contains(page_text("current"), "all 100%, 100 ms");
	assert_string_not_equal(browser_ask(browser, "%s", colours), background);
	page_assert_quiet();
}

TEST(tables_count_recursion_once_and_follow_the_timeline)
{
	open_example();
	assert_string_equal(page_rows("functions"),
			    "65.0% 65.0% copy libc.so,25.0% 40.0% write app,"
			    "10.0% 60.0% parse app,0% 100% main app");
	browser_click(browser, "#functions th:nth-child(2) button");
	browser_click(browser, "#functions tbody tr:nth-child(3)");
	assert_string_equal(page_rows("callers"), "60.0% 60.0% main app,50.0% 0% parse app");
	assert_contains(page_rows("callees"), "50.0% 0% copy libc.so");

	browser_click_at(browser, "#timeline", 0.05, TRACK(2));
	assert_string_equal(page_text("summary"), "40 of 100 samples, 40.0 ms");
	browser_click(browser, "#clear-range");
	browser_point(browser, MOUSE_DRAG, browser_locate(browser, "#timeline", 0.2, TRACK(0)),
		      browser_locate(browser, "#timeline", 0.3, TRACK(0)));
	assert_contains(page_rows("functions"), "100% 100% copy");
	assert_lacks(page_rows("functions"), "write");

	// The middle half of 200 ms holds half of the wait.
	browser_click(browser, "#clear-range");
	browser_click_at(browser, "#timeline", 0.5, TRACK(0));
	browser_press(browser, "+");
	browser_press(browser, "e");
	assert_string_equal(page_text("summary"), "1 sample, 50.0 ms");
	assert_contains(page_rows("functions"), "100% 100% sleep");
	page_assert_quiet();
}

TEST(a_thread_can_be_unselected_where_it_has_no_track)
{
	open_example();
	browser_click_at(browser, "#timeline", 0.05, TRACK(1));
	browser_press(browser, "e");
	assert_contains(page_text("summary"), "0 of 1 sample");
	browser_click(browser, "#clear-range");
	assert_string_equal(page_text("summary"), "1 sample, 100 ms");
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
	page_open("page.html", DESKTOP);
	browser_click_at(browser, "#timeline", 0.05, TRACK(0));
	assert_contains(page_text("range"), MARKUP);
	browser_click_at(browser, "#flame", 0.5, FLAME_ROW(1));
	assert_contains(page_text("chosen"), MARKUP);
	assert_contains(page_rows("functions"), "<b>app");
	assert_string_equal(
		browser_ask(browser, "[document.scripts.length, document.images.length]"), "2,0");
	browser_click(browser, "#warning");
	assert_contains(browser_ask(browser, "document.querySelector('dialog[open]').innerText"),
			"testhost");

	browser_open(browser, "flame.svg", DESKTOP);
	assert_contains(browser_ask(browser, "document.querySelector('g title').textContent"),
			MARKUP "\\xff");
	assert_string_equal(browser_ask(browser, "document.querySelector('parsererror, script')"),
			    "null");
	page_assert_quiet();
}

TEST(template_arguments_fold_away_but_operators_stay)
{
	struct sketch sketch = sketch_begin("hwprof.data");

	sketch_samples(&sketch, "a::operator==<char*, std::string<char> >", 4);
	sketch_samples(&sketch, "a::operator<< <b::c>", 3);
	sketch_samples(&sketch, "a<int>::operator->", 2);
	sketch_samples(&sketch, "<Vec<T> as Drop>::drop", 1);
	sketch_samples(&sketch, "map<int, ns::apple, less>::find<x>", 5);
	sketch_samples(&sketch, "map<int, ns::apricot, less>::find<x>", 5);
	sketch_finish(&sketch);
	page_export("");
	assert_string_equal(page_rows("functions"), "25.0% 25.0% map<…apple…>::find<…> app,"
						    "25.0% 25.0% map<…apricot…>::find<…> app,"
						    "20.0% 20.0% a::operator==<…> app,"
						    "15.0% 15.0% a::operator<< <…> app,"
						    "10.0% 10.0% a<…>::operator-> app,"
						    "5.0% 5.0% <Vec<…> as Drop>::drop app");
}

TEST(the_browser_would_notice_a_request)
{
	shell("echo '<img src=absent.png>' > page.html");
	browser_open(browser, "page.html", DESKTOP);
	assert_int_equal(browser->requests, 1);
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
	page_open("diff.html", DESKTOP);
	assert_contains(page_text("summary"), "200 ms → 300 ms, +100 ms");
	assert_contains(page_rows("functions"), "added app 0 200 ms +200 ms");
	assert_contains(page_text("warnings"), "no change is confirmed");
	browser_click_at(browser, "#flame", 0.6, FLAME_ROW(2));
	assert_string_equal(page_text("current"), "gone 100 ms → 0 (−100 ms)");
	browser_press(browser, "Escape");
	browser_click_at(browser, "#flame", 0.9, FLAME_ROW(2));
	assert_string_equal(page_text("current"), "steady 100 ms → 100 ms (0)");
	page_choose("functions", "gone");
	assert_string_equal(page_rows("callers"), "main 100 ms 0 −100 ms");
	browser_press(browser, "/");
	browser_type(browser, "steady");
	assert_string_equal(page_text("matched"), "50.0% matched before, 33.3% after");
	page_assert_quiet();
}

static void sketch_allocations(const char *path, unsigned count)
{
	struct sketch sketch = sketch_begin(path);

	sketch_samples(&sketch, "main;grow", 0);
	writer_add(sketch.writer,
		   &(struct trace_event){ "allocated", EVENT_ALLOCATED, .period = 1 });
	for (uint32_t block = 1; block <= count; block++)
		writer_add(sketch.writer,
			   &(struct trace_heap_change){ SKETCH_START, HEAP_ALLOCATED, block, 1024,
							.count = 1, .thread = sketch.next.thread,
							.stack = sketch.next.stack });
	sketch_finish(&sketch);
}

TEST(a_diff_of_the_heap_has_the_verdicts_of_its_table)
{
	sketch_allocations("a", 100);
	sketch_allocations("b", 300);
	assert_contains(shell("$HWPROF diff --event allocated -o diff.html a a a --vs b b b").out,
			"higher");
	page_open("diff.html", DESKTOP);
	assert_contains(page_text("summary"), ", higher (3 runs");
	assert_contains(page_rows("functions"), " higher");
}

static void sketch_long_names(const char *path, unsigned count)
{
	struct sketch sketch = sketch_begin(path);

	sketch_samples(&sketch, "main;" SCOPES "lookup", 123456 / 100 * count);
	sketch_samples(&sketch, "main;" SCOPES "insert", count);
	sketch_samples(&sketch, "main;" SCOPES "evict", count);
	sketch_finish(&sketch);
}

// Every figure, and every function's own name, is within the window and within all that clips it.
static void assert_nothing_is_cut(void)
{
	const char *cut = browser_ask(
		browser,
		"$$('td.number, .leaf, .figures, #summary, #matched, #range').filter(part => {"
		"  const text = new Range();"
		"  text.selectNodeContents(part);"
		"  const { left, right, width } = text.getBoundingClientRect();"
		"  for (let at = part; at && width; at = at.parentElement) {"
		"    const box = at.getBoundingClientRect();"
		"    if (left < box.left - 1 || right > box.right + 1) return true;"
		"  }"
		"}).map(part => part.textContent)");

	assert_string_equal(cut, "");
	assert_string_equal(
		browser_ask(browser, "document.documentElement.scrollWidth > innerWidth"), "false");
}

TEST(scopes_give_way_and_figures_never)
{
	sketch_long_names("a", 10);
	sketch_long_names("b", 20);
	shell("$HWPROF diff -o diff.html a b && $HWPROF export -o page.html b");
	for (const int *width = (const int[]){ DESKTOP, PHONE, 0 }; *width; width++) {
		page_open("diff.html#search=acme&func=1&zoom=0.1", *width);
		assert_contains(page_rows("functions"), "evict");
		assert_nothing_is_cut();
		page_open("page.html#search=acme&func=1&zoom=0.1&from=1000&to=12345678901", *width);
		assert_contains(page_text("current"), "samples");
		assert_nothing_is_cut();
	}
}

TEST(a_long_name_fits_a_tooltip_and_can_be_read_without_a_mouse)
{
	struct sketch sketch = sketch_begin("hwprof.data");
	const char *name = until_test_ends(mem_printf("sort<%04000d, last_argument>", 0));

	sketch_samples(&sketch, name, 1);
	sketch_finish(&sketch);
	shell("$HWPROF export -o page.html");
	page_open("page.html", PHONE);

	struct point box = browser_locate(browser, "#flame", 0.5, FLAME_ROW(1));

	browser_point(browser, MOUSE_MOVE, box, box);
	assert_contains(page_text("tooltip"), "last_argument");
	assert_between(strtod(browser_ask(browser, "$('#tooltip').scrollHeight"), NULL), 20, 400);
	browser_press(browser, "f");
	browser_press(browser, "ArrowDown");
	browser_press(browser, "Enter");
	assert_string_equal(page_text("chosen"), name);
}

TEST(the_keyboard_keeps_its_place_and_the_cursor_stands_out)
{
	open_example();
	page_choose("functions", "copy");
	browser_ask(browser, "$('#callers tbody tr').focus()");
	browser_press(browser, "ArrowDown");
	browser_press(browser, "Enter");
	assert_string_equal(page_text("chosen"), "write");
	browser_press(browser, "Enter");
	assert_string_equal(page_text("chosen"), "main");
	assert_string_equal(browser_ask(browser, "document.activeElement.closest('table').id"),
			    "callers");

	// The brightest and the darkest pixel across the top edge of the first box.
	browser_press(browser, "d");
	browser_press(browser, "f");
	browser_press(browser, "ArrowUp");
	assert_string_equal(
		browser_ask(browser,
			    "[$('#flame canvas').getContext('2d').getImageData(200, 4, 1, 5).data"
			    ".filter((_, i) => i %% 4 == 1)].map(green => Math.max(...green) - "
			    "Math.min(...green) > 200)"),
		"true");
	page_assert_quiet();
}

// Each has one function of its own, and all are called through 60 levels.
static void sketch_many_threads(void)
{
	struct sketch sketch = sketch_begin("hwprof.data");
	uint32_t object = writer_add(sketch.writer,
				     &(struct trace_object){ OBJECT_FILE, .path = "/bin/app" });
	uint32_t stack = ROOT_COMPLETE;

	sketch.next.time += UINT64_C(444000) * SKETCH_PERIOD;
	for (unsigned i = 0; i < 360; i++) {
		const char *name = until_test_ends(mem_printf("f%03u", i));
		uint32_t frame = sketch_frame(
			&sketch, stack,
			(struct trace_function){ object, UINT64_C(16) * i, 16, .name = name });

		if (i < 60) {
			stack = frame;
			continue;
		}
		sketch_thread(&sketch, name, 100, 100 + i);
		sketch_samples_at(&sketch, frame, 1);
	}
	sketch_finish(&sketch);
	shell("$HWPROF export -o page.html");
}

TEST(a_finger_scrolls_the_threads_and_selects_nothing)
{
	sketch_many_threads();
	page_open("page.html#from=444000000000&to=444100000000", PHONE);
	assert_string_equal(page_text("range"), "444.00 s to 444.10 s (100 ms)");
	for (int on_plot = 0; on_plot <= 1; on_plot++) {
		double x = on_plot ? 0.7 : 0.1;

		browser_point(browser, FINGER_DRAG,
			      browser_locate(browser, "#timeline", x, TRACK(4)),
			      browser_locate(browser, "#timeline", x, TRACK(1)));
		assert_string_equal(page_text("range"), "444.00 s to 444.10 s (100 ms)");
	}
	page_assert_quiet();
}

static void scroll_for_rows(unsigned count)
{
	browser_await(
		browser,
		until_test_ends(mem_printf(
			"($('#list').scrollTop = 1e6, $$('#functions tbody tr').length >= %u)",
			count)));
}

TEST(a_table_starts_at_its_top_and_goes_on_loading)
{
	sketch_many_threads();
	page_open("page.html", DESKTOP);
	scroll_for_rows(150);
	browser_ask(browser, "$('#functions th:nth-child(3) button').click()");
	assert_string_equal(browser_ask(browser, "$('#list').scrollTop"), "0");
	assert_string_equal(browser_ask(browser, "$('#functions tbody .leaf').textContent"),
			    "f000");
	scroll_for_rows(360);
}

TEST(a_shared_deep_zoom_opens_near_the_top)
{
	sketch_many_threads();
	page_open("page.html", DESKTOP);
	page_open(browser_ask(browser, "'page.html#zoom=' + Array.from({ length: 50 }, (_, i) => "
				       "i.toString(36)).join('.')"),
		  DESKTOP);
	assert_contains(page_text("current"), "f049");
	browser_click_at(browser, "#flame", 0.5, FLAME_ROW(4));
	assert_contains(page_text("current"), "f050");
}

static void go_back(const char *fragment)
{
	browser_ask(browser, "new Promise(done => (onpopstate = done, history.back()))");
	assert_string_equal(browser_ask(browser, "location.hash"), fragment);
}

TEST(back_undoes_one_choice_and_keeps_the_theme)
{
	open_example();
	browser_click_at(browser, "#flame", 0.5, FLAME_ROW(1));
	browser_click_at(browser, "#timeline", 0.05, TRACK(1));
	browser_press(browser, "/");
	browser_type(browser, "par");
	browser_click(browser, "#theme");
	go_back("#event=0&thread=0&zoom=0&func=0&theme=dark");
	go_back("#event=0&zoom=0&func=0&theme=dark");
	go_back("#event=0&theme=dark");
	assert_string_equal(page_text("summary"), "100 samples, 100 ms");
}

TEST(back_undoes_a_sort)
{
	sketch_side("a", "main;small", 10);
	sketch_side("b", "main;very_large", 200);
	shell("$HWPROF diff -o diff.html a b");
	page_open("diff.html", DESKTOP);

	const char *unsorted = page_rows("functions");

	browser_click(browser, "#functions th:nth-child(1) button");
	assert_string_not_equal(page_rows("functions"), unsorted);
	go_back("");
	assert_string_equal(page_rows("functions"), unsorted);
}

// Browsers limit how often a page may change its URL, and a key that is held down exceeds that.
TEST(the_page_goes_on_when_the_browser_refuses_to_change_the_url)
{
	open_example();
	browser_ask(browser,
		    "history.pushState = () => { throw new DOMException('', 'SecurityError'); }");
	browser_click_at(browser, "#flame", 0.8, FLAME_ROW(2));
	assert_contains(page_text("current"), "write");
	page_assert_quiet();
}

TEST(a_search_is_for_text_unless_an_expression_is_asked_for)
{
	struct sketch sketch = sketch_begin("hwprof.data");

	sketch_samples(&sketch, "V::operator+", 10);
	sketch_samples(&sketch, "V::operator-", 20);
	sketch_samples(&sketch, "std::vector<int, std::allocator<int> >::push_back", 30);
	sketch_samples(&sketch, "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa", 40);
	sketch_finish(&sketch);
	page_export("");
	assert_string_equal(page_search("V::operator+"), "10.0% matched");
	assert_string_equal(page_search(" v::operator- "), "20.0% matched");
	assert_string_equal(page_search("std::vector<…>::push_back"), "30.0% matched");
	assert_string_equal(page_search("…vector<...>::push…"), "30.0% matched");
	assert_string_equal(page_search("vector::push_back"), "30.0% matched");
	assert_string_equal(page_search("^V|push"),
			    "0% matched; for a regular expression, press .*");
	browser_click(browser, "#regex");
	assert_string_equal(page_search("^V|push"), "60.0% matched");
	assert_string_equal(page_search("(V"), "not a regular expression");

	// This one would take years.
	browser_ask(browser, "($('#search').value = '^(a|aa)+\\\\1b', $('#search').oninput())");
	assert_string_not_equal(page_text("matched"), "0% matched");
	assert_string_equal(page_search("push"), "30.0% matched");
	page_assert_quiet();
}

TEST(an_empty_or_cut_page_says_what_is_wrong)
{
	sketch_side("hwprof.data", "main;hot", 1);
	page_export("--focus absent");
	assert_contains(browser_ask(browser, "$('#empty').innerText"),
			"left none of the 101 samples");
	shell("head -c -50 page.html >data-cut.html && head -c 30000 page.html >code-cut.html");
	for (const char *const *file = (const char *[]){ "data-cut.html", "code-cut.html", NULL };
	     *file; file++) {
		browser_open(browser, *file, DESKTOP);
		browser_await(browser, "document.body.innerText.includes('cut short')");
	}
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
		IN_BROWSERS(the_graph_zooms_searches_and_inverts_and_the_url_keeps_the_view),
		IN_BROWSERS(tables_count_recursion_once_and_follow_the_timeline),
		IN_CHROMIUM(a_thread_can_be_unselected_where_it_has_no_track),
		IN_BROWSERS(markup_in_names_stays_text),
		IN_CHROMIUM(template_arguments_fold_away_but_operators_stay),
		IN_CHROMIUM(the_browser_would_notice_a_request),
		IN_BROWSERS(a_diff_shows_absolute_cost_and_what_vanished),
		IN_CHROMIUM(a_diff_of_the_heap_has_the_verdicts_of_its_table),
		IN_BROWSERS(scopes_give_way_and_figures_never),
		IN_BROWSERS(a_long_name_fits_a_tooltip_and_can_be_read_without_a_mouse),
		IN_BROWSERS(the_keyboard_keeps_its_place_and_the_cursor_stands_out),
		IN_BROWSERS(a_finger_scrolls_the_threads_and_selects_nothing),
		IN_BROWSERS(a_table_starts_at_its_top_and_goes_on_loading),
		IN_BROWSERS(a_shared_deep_zoom_opens_near_the_top),
		IN_BROWSERS(back_undoes_one_choice_and_keeps_the_theme),
		IN_CHROMIUM(back_undoes_a_sort),
		IN_CHROMIUM(the_page_goes_on_when_the_browser_refuses_to_change_the_url),
		IN_BROWSERS(a_search_is_for_text_unless_an_expression_is_asked_for),
		IN_BROWSERS(an_empty_or_cut_page_says_what_is_wrong),
		IN_SCRATCH(the_picture_has_boxes_in_proportion),
		IN_SCRATCH(arguments_stay_out_unless_asked_for),
	};

	return RUN_PAGE_TESTS(tests, argc, argv);
}
