// The page's figures against those of `report` and `annotate`, for each kind of recording.
#include "base/clock.h"
#include "tests/support/needs.h"
#include "tests/support/page.h"
#include "tests/support/stacks.h"

static const char *report_trees(const char *direction, const char *options)
{
	return shell("$HWPROF report -s dso,sym --children -g %s --depth 1 --percent-limit 0 "
		     "--format json %s",
		     direction, options)
		.out;
}

static void open_at(const char *fragment)
{
	page_open(until_test_ends(mem_printf("page.html#%s", fragment)), DESKTOP);
}

// Every row, with its callers and callees.
static void assert_agrees(const char *fragment, const char *options)
{
	open_at(fragment);
	assert_string_equal(
		browser_ask(browser, "(%s)(%s, %s)",
			    shell("sed '$s/;$//' $TESTS/programs/page_differences.js").out,
			    report_trees("callee", options), report_trees("caller", options)),
		"");
	page_assert_quiet();
}

static double period_in(const char *options)
{
	json_t *report = hwprof_json(until_test_ends(mem_printf("report -s comm %s", options)));

	return json_member(json_array_get(json_object_get(report, "events"), 0), "period");
}

static void assert_search_agrees(const char *query, const char *expression)
{
	double share = 100 * period_in(until_test_ends(mem_printf("--focus '%s'", expression))) /
		       period_in("");

	assert_true(share > 0);
	assert_between(strtod(page_search(query), NULL), share - 0.101, share + 0.101);
}

static void record_mixed_calls(void)
{
	need_perf_events();
	build_program("mixed_calls", "-g -pthread");
	shell("$HWPROF record -g -e cpu-clock:u -F 4000 ./mixed_calls");
}

TEST(every_row_caller_and_search_is_as_in_the_report)
{
	record_mixed_calls();
	shell("$HWPROF export -o page.html");
	assert_agrees("", "--inline");
	assert_string_equal(browser_ask(browser, "$('#functions tbody .leaf').textContent"), "mix");
	assert_agrees("inlined=false", "--no-inline");
	assert_agrees("from=20000000&to=90000000", "--inline --time 20ms,90ms");

	open_at("invert=true");
	browser_press(browser, "f");
	browser_press(browser, "ArrowDown");
	assert_contains(page_text("current"),
			browser_ask(browser, "'mix ' + $('#functions td').textContent"));
	for (const char *const *name =
		     (const char *[]){ "fib", "calls_mix", "term", "libc.so.6", NULL };
	     *name; name++)
		assert_search_agrees(*name, *name);
	browser_click(browser, "#regex");
	for (const char *const *expression =
		     (const char *[]){ "^mix$", "fib|term", "^memset$|alloc", NULL };
	     *expression; expression++)
		assert_search_agrees(*expression, *expression);
}

TEST(source_lines_are_those_of_annotate_and_only_on_request)
{
	record_mixed_calls();
	page_export("");
	browser_press(browser, "s");
	assert_contains(page_text("source"), "--with-source");
	assert_contains(try_shell("$HWPROF export --with-source -o a.svg").err, "is for the page");

	json_t *annotation = hwprof_json("annotate fib");
	json_t *line = json_array_get(json_object_get(annotation, "lines"), 0);
	const char *hottest =
		until_test_ends(mem_printf("mixed_calls.c:%lld%s", json_member(line, "line"),
					   json_string_value(json_object_get(line, "source"))));
	double share = json_number_value(json_object_get(line, "share"));
	size_t instructions = json_array_size(json_object_get(annotation, "instructions"));

	page_export("--with-source");
	page_choose("functions", "fib");
	browser_press(browser, "s");
	assert_contains(browser_ask(browser, "$('.listing tr').textContent"), hottest);
	assert_between(strtod(browser_ask(browser, "$('.listing td').textContent"), NULL),
		       share - 0.101, share + 0.101);
	browser_ask(browser, "$$('.listing button').forEach(fold => fold.click())");
	assert_int_equal(
		strtoul(browser_ask(browser, "$$('.listing:last-of-type tr:not(.line)').length"),
			NULL, 10),
		instructions);
	page_choose("functions", "mix");
	assert_contains(page_text("source"), "SPIN(300000);");
	page_assert_quiet();
}

static uint32_t add_frame(struct sketch *sketch, uint32_t parent, enum trace_object_kind kind,
			  const char *path, const char *name)
{
	uint32_t object = writer_add(sketch->writer, &(struct trace_object){ kind, .path = path });

	return sketch_frame(
		sketch, parent,
		(struct trace_function){ object, (uint64_t)name[0] * 16, 16, .name = name });
}

static uint32_t add_own(struct sketch *sketch, uint32_t parent, const char *name)
{
	return add_frame(sketch, parent, OBJECT_FILE, "/bin/app", name);
}

TEST(a_switch_leaves_only_the_frames_of_scripts)
{
	struct sketch sketch = sketch_begin("hwprof.data");

	for (int is_cut = 0; is_cut <= 1; is_cut++) {
		uint32_t main =
			add_own(&sketch, is_cut ? ROOT_STACK_TRUNCATED : ROOT_COMPLETE, "main");
		uint32_t outer = add_frame(&sketch, main, OBJECT_SCRIPT, "[python]", "<module>");
		uint32_t sort = add_own(&sketch, outer, "sort");

		sketch_samples_at(&sketch, main, 1);
		sketch_samples_at(&sketch, sort, 3);
		sketch_samples_at(
			&sketch, add_frame(&sketch, sort, OBJECT_SCRIPT, "[python]", "Row.key"), 6);
	}
	sketch_finish(&sketch);
	page_export("--with-source");
	browser_press(browser, "n");
	assert_contains(page_rows("functions"),
			"30.0% 90.0% <module> [python],10.0% 10.0% [native code]");
	page_choose("functions", "<module>");
	browser_press(browser, "s");
	assert_contains(page_text("source"), "6 samples, 6.00 ms");
	assert_agrees("native=false", "--no-native");
	assert_agrees("", "");
}

// `lookup` waits for a lock that `rebuild` holds: once for 40 ms, and then for 2 ms in a sample
// that stands for ten such waits. `nap` sleeps for 40 ms.
static void sketch_waits(void)
{
	struct sketch sketch = sketch_begin("hwprof.data");
	uint32_t main = add_own(&sketch, ROOT_COMPLETE, "main");
	uint32_t rebuild = add_own(&sketch, main, "rebuild");
	uint32_t locking = add_frame(&sketch, add_own(&sketch, main, "lookup"), OBJECT_FILE,
				     "/lib/libc.so.6", "pthread_mutex_lock");
	struct trace_sample wait = {
		.time = SKETCH_START,
		.period = 40 * NS_PER_MS,
		.event = writer_add(
			sketch.writer,
			&(struct trace_event){ "off-cpu",
					       .flags = EVENT_COUNTS_NANOSECONDS | EVENT_OFF_CPU }),
		.stack = add_frame(&sketch, locking, OBJECT_KERNEL, "[kernel]", "schedule"),
		.wait = WAIT_LOCK,
		.waker = WAKER_THREAD,
		.waker_thread = sketch.next.thread,
		.waker_stack = add_frame(&sketch, rebuild, OBJECT_FILE, "/lib/libc.so.6", "unlock"),
	};

	sketch_samples_at(&sketch, rebuild, 100);
	sketch_thread(&sketch, "reader", 100, 101);
	wait.thread = sketch.next.thread;
	writer_add(sketch.writer, &wait);
	wait.time += 44 * NS_PER_MS;
	wait.period = 20 * NS_PER_MS;
	wait.stands_for = 10;
	writer_add(sketch.writer, &wait);
	writer_add(sketch.writer,
		   &(struct trace_sample){ SKETCH_START + 60 * NS_PER_MS, 40 * NS_PER_MS,
					   wait.thread, wait.event, add_own(&sketch, main, "nap"),
					   .wait = WAIT_SLEEP, .waker = WAKER_TIMER });
	sketch_finish(&sketch);
}

TEST(waits_come_first_and_show_both_sides)
{
	sketch_waits();
	page_export("");
	assert_string_equal(page_text("events"), "cpu-clock 100 msoff-cpu 100 mswall 200 ms");
	assert_string_equal(page_rows("functions"),
			    "60.0% 60.0% lookup app,40.0% 40.0% nap app,0% 100% main app");
	assert_string_equal(page_rows("wait-rows"), "60.0 ms lock,40.0 ms sleep");
	browser_click(browser, "#list-wakers");
	assert_string_equal(page_rows("wait-rows"), "60.0 ms rebuild,40.0 ms [timer]");
	page_choose("wait-rows", "[timer]");
	assert_string_equal(page_rows("functions"), "100% 100% nap app,0% 100% main app");
	browser_press(browser, "Escape");

	page_choose("functions", "lookup");
	browser_click(browser, "#show-wakers");
	browser_click_at(browser, "#flame", 0.5, FLAME_ROW(2));
	assert_contains(page_text("current"), "rebuild 60.0%, 60.0 ms");
	browser_click(browser, "#list-longest");
	assert_string_equal(page_rows("wait-rows"),
			    "40.0 ms reader 101 lock rebuild,2.00 ms reader 101 lock rebuild");
	page_choose("wait-rows", "2.00 ms");
	assert_string_equal(page_text("range"), "reader 101, 44.0 ms to 46.0 ms (2.00 ms)");

	assert_agrees("system=true&from=30000000&to=45000000", "--event off-cpu --time 30ms,45ms");
	assert_agrees("system=true&event=2&from=45000000&to=70000000",
		      "--event wall --time 45ms,70ms");
	assert_agrees("system=true&event=2&thread=1", "--event wall --tid 101");
}

static void sketch_heap(void)
{
	struct sketch sketch = sketch_begin("hwprof.data");
	uint32_t main = add_own(&sketch, ROOT_COMPLETE, "main");
	uint32_t leak = add_own(&sketch, main, "leak"), cache = add_own(&sketch, main, "cache");
	const struct trace_heap_change changes[] = {
		{ 10, HEAP_ALLOCATED, 1, 3 << 20, .stack = cache },
		{ 20, HEAP_ALLOCATED, 2, 1 << 20, .stack = leak },
		{ 30, HEAP_RESIDENT, .size = 9 << 20 },
		{ 60, HEAP_FREED, 1, .size = 0 },
		{ 70, HEAP_ALLOCATED, 1, 1 << 20, .stack = leak },
	};
	const char *const names[] = { "allocated", "peak", "live" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		writer_add(sketch.writer,
			   &(struct trace_event){ names[i], .flags = EVENT_ALLOCATED << i });
	for (size_t i = 0; i < ARRAY_SIZE(changes); i++) {
		struct trace_heap_change change = changes[i];

		change.time = SKETCH_START + change.time * NS_PER_MS;
		change.thread = sketch.next.thread;
		change.count = 1;
		writer_add(sketch.writer, &change);
	}
	sketch_samples_at(&sketch, main, 100);
	sketch_finish(&sketch);
}

static const char *tooltip_at(double x, int track)
{
	struct point at = browser_locate(browser, "#timeline", x, TRACK(track));

	browser_point(browser, MOUSE_MOVE, at, at);
	return page_text("tooltip");
}

TEST(the_heap_is_drawn_over_time_and_what_was_live_follows_the_selection)
{
	sketch_heap();
	page_export("");
	assert_string_equal(page_text("summary"), "3 samples, 5.00 MiB");
	assert_contains(tooltip_at(0.55, 1), "Heap: 4.00 MiBResident: 9.00 MiB");
	assert_contains(tooltip_at(0.9, 1), "Heap: 2.00 MiB");
	assert_agrees("event=2", "--event peak");
	assert_agrees("event=3", "--event live");
	assert_agrees("event=3&from=0&to=50000000", "--event live --time 0,50ms");
	assert_contains(page_rows("functions"), "75.0% 75.0% 3.00 MiB cache");
	assert_agrees("event=3&from=15000000&to=50000000", "--event live --time 15ms,50ms");
}

TEST(a_build_opens_on_its_processes)
{
	static const struct {
		const char *name;
		uint32_t parent, from, until;
	} steps[] = { { "make", 0, 0, 100 },
		      { "quick", 1, 1, 30 },
		      { "slow", 1, 2, 80 },
		      { "cc1", 3, 10, 79 },
		      { "link", 1, 80, 100 } };
	struct sketch sketch = sketch_begin("hwprof.data");

	for (uint32_t id = 1; id <= ARRAY_SIZE(steps); id++) {
		const typeof(*steps) *step = &steps[id - 1];

		sketch.next.time = SKETCH_START + step->from * NS_PER_MS;
		writer_add(sketch.writer,
			   &(struct trace_process){
				   id,
				   step->parent,
				   id,
				   0,
				   sketch.next.time,
				   SKETCH_START + step->until * NS_PER_MS,
				   step->name,
				   { (const uint8_t *)"hunter2", sizeof("hunter2") } });
		sketch_thread(&sketch, step->name, id, id);
		sketch_samples(&sketch, step->name, 5 * id);
	}
	sketch_finish(&sketch);
	page_export("");
	assert_string_equal(tooltip_at(0.5, 1), "quick1.00 ms to 30.0 ms (29.0 ms)");
	assert_contains(tooltip_at(0.5, 2), "slow2.00 ms to 80.0 ms (78.0 ms)On the chain");
	browser_click_at(browser, "#timeline", 0.05, TRACK(2));
	assert_string_equal(page_rows("functions"), "57.1% 57.1% cc1 app,42.9% 42.9% slow app");
	page_export("--with-args");
	assert_contains(tooltip_at(0.5, 1), "hunter2");
}

TEST(a_threads_total_follows_the_selected_time)
{
	struct sketch sketch = sketch_begin("hwprof.data");

	sketch_samples(&sketch, "early", 60);
	sketch_thread(&sketch, "worker", 100, 101);
	sketch_samples(&sketch, "late", 40);
	sketch_finish(&sketch);
	shell("$HWPROF export -o page.html");
	open_at("from=50000000&to=65000000");
	assert_contains(tooltip_at(0.05, 1), "10.0 ms in the selected time");
	assert_contains(tooltip_at(0.05, 2), "5.00 ms in the selected time");
}

TEST(the_periods_of_a_rotated_recording_follow_each_other)
{
	for (uint64_t period = 0; period < 2; period++) {
		struct sketch sketch = sketch_begin_run(
			period ? "b" : "a",
			(struct trace_run){ .flags = RUN_ROTATED,
					    .wall_start = (1000 + period) * NS_PER_SECOND });

		sketch_samples(&sketch, period ? "late" : "early", 10);
		sketch_finish(&sketch);
	}
	shell("$HWPROF export -o page.html a b");
	open_at("from=900000000&to=1100000000&thread=0");
	assert_string_equal(page_rows("functions"), "100% 100% late app");
	assert_contains(page_text("range"), "app 100, 900 ms");
}

// A million samples in one thread, beside a quiet one.
TEST(a_large_profile_stays_exact_as_a_whole_and_marks_its_estimates)
{
	struct sketch sketch = sketch_begin("hwprof.data");
	uint32_t main = add_own(&sketch, ROOT_COMPLETE, "main");
	uint32_t often = add_own(&sketch, main, "often"), seldom = add_own(&sketch, main, "seldom");

	for (unsigned i = 0; i < 250000; i++) {
		sketch_samples_at(&sketch, often, 3);
		sketch_samples_at(&sketch, seldom, 1);
	}
	sketch_samples_at(&sketch, add_own(&sketch, main, "unique"), 1);
	sketch_thread(&sketch, "quiet", 100, 101);
	sketch_samples_at(&sketch, often, 7);
	sketch_finish(&sketch);
	shell("$HWPROF export -o page.html");
	assert_agrees("", "");
	open_at("thread=1");
	assert_string_equal(page_rows("functions"), "100% 100% often app,0% 100% main app");
	open_at("from=0&to=500000000000");
	assert_contains(page_text("caveat"), "≈ marks estimates");
	assert_between(strtod(page_rows("functions") + strlen("≈"), NULL), 74.5, 75.5);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_BROWSERS(every_row_caller_and_search_is_as_in_the_report),
		IN_CHROMIUM(source_lines_are_those_of_annotate_and_only_on_request),
		IN_CHROMIUM(a_switch_leaves_only_the_frames_of_scripts),
		IN_BROWSERS(waits_come_first_and_show_both_sides),
		IN_CHROMIUM(the_heap_is_drawn_over_time_and_what_was_live_follows_the_selection),
		IN_CHROMIUM(a_build_opens_on_its_processes),
		IN_CHROMIUM(a_threads_total_follows_the_selected_time),
		IN_CHROMIUM(the_periods_of_a_rotated_recording_follow_each_other),
		IN_CHROMIUM(a_large_profile_stays_exact_as_a_whole_and_marks_its_estimates),
	};

	return RUN_PAGE_TESTS(tests, argc, argv);
}
