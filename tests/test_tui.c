// The browser's model and the live view, without a terminal.
#include <fcntl.h>
#include <locale.h>

#include "base/clock.h"
#include "base/elide.h"
#include "base/file.h"
#include "report/tui/live.h"
#define json_real own_json_real // base/json.h and Jansson both declare it.
#include "report/tui/screen.h"
#undef json_real
#include "report/diagnostics/warnings.h"
#include "tests/support/sketch.h"

struct fixture {
	struct profile profile;
	struct filter filter;
	struct view view;
	struct report_options options;
	struct browser browser;
};

static void sketch_usual_trace(void)
{
	struct sketch sketch = sketch_begin("trace");

	sketch_samples(&sketch, "main;parse;libc.so!copy", 40);
	sketch_samples(&sketch, "main;draw;libc.so!copy", 20);
	sketch_samples(&sketch, "main;\033[2J日本語", 10);
	sketch_thread(&sketch, "app", 100, 101);
	sketch_samples(&sketch, "start;work", 30);
	sketch.next.event = writer_add(sketch.writer, &(struct trace_event){ .name = "faults" });
	sketch_samples(&sketch, "start;touch", 7);
	sketch_finish(&sketch);
}

static void browse_trace(struct fixture *fixture, const char *sort)
{
	SCOPED(fd_close) int fd = open("trace", O_RDONLY);

	setlocale(LC_CTYPE, "C.UTF-8");
	assert_no_error(profile_load(&fixture->profile, fd, "trace", &fixture->filter.query));
	profile_count_samples(&fixture->profile);
	assert_no_error(view_init(&fixture->view, &fixture->profile, &fixture->filter));
	assert_no_error(sort_order_parse(sort, &fixture->options.order));
	fixture->options.children = CHILDREN_SHOWN;
	fixture->browser =
		(struct browser){ .options = &fixture->options, .filter = &fixture->filter };
	browser_show(&fixture->browser, &fixture->view);
	browser_resize(&fixture->browser, 80, 24);
}

static void open_browser(struct fixture *fixture)
{
	sketch_usual_trace();
	browse_trace(fixture, "dso,sym");
}

static void fixture_deinit(struct fixture *fixture)
{
	browser_deinit(&fixture->browser);
	view_deinit(&fixture->view);
	profile_deinit(&fixture->profile);
}

// The screen after some keys. The selected line starts with >.
static const char *after(struct fixture *fixture, const char *keys)
{
	SCOPED(page_free) text_page lines = { 0 };
	SCOPED(vector_free) byte_buffer text = { 0 };

	for (; *keys; keys++)
		browser_handle_key(&fixture->browser, *keys);
	screen_draw(&fixture->browser, &lines);
	assert_int_equal(lines.count, fixture->browser.height);
	vector_each (line, &lines) {
		assert_true(width_of(line->text) <= fixture->browser.width);
		assert_lacks(line->text, "\033");
		if (line->style == STYLE_SELECTED)
			vector_push(&text, '>');
		buffer_append(&text, line->text, strlen(line->text));
		vector_push(&text, '\n');
	}
	return until_test_ends(mem_copy(text.items, text.count));
}

TEST(trees_open_a_fork_at_a_time)
{
	SCOPED(fixture_deinit) struct fixture fixture = { 0 };

	open_browser(&fixture);
	assert_contains(after(&fixture, ""), ">+   60.00%    60.00%  libc.so        copy\n");
	assert_contains(after(&fixture, "\n"), "+  40.00%  parse\n     +  20.00%  draw\n");
	assert_contains(after(&fixture, "j\n"), ">     -  40.00%  parse\n          40.00%  main\n");
	assert_lacks(after(&fixture, "hhh"), "%  parse");
	assert_contains(after(&fixture, "sc"), "main\n     +  40.00%  parse\n");
	assert_contains(after(&fixture, ""), "10.00%  \\x1b[2J日本語\n");
}

TEST(search_zoom_and_event_narrow_the_rows)
{
	SCOPED(fixture_deinit) struct fixture fixture = { 0 };

	open_browser(&fixture);
	assert_lacks(after(&fixture, "d"), "work");
	assert_lacks(after(&fixture, "\033/WORX\177\n"), "copy");
	assert_contains(after(&fixture, "t"), "30 samples of cpu-clock [thread 101] [/WOR]");
	assert_contains(after(&fixture, ""), "100.00%");
	assert_contains(after(&fixture, "\033\033"), "100 samples of cpu-clock;");
	assert_contains(after(&fixture, "e"), "7 samples of faults");
	assert_contains(after(&fixture, "a"), "Function touch");
	assert_contains(after(&fixture, "qGa"), "Cannot annotate");
}

TEST(the_cursor_and_open_rows_outlast_the_view)
{
	SCOPED(fixture_deinit) struct fixture fixture = { 0 };

	open_browser(&fixture);

	const char *before = after(&fixture, "j\n");

	view_deinit(&fixture.view);
	fixture.view = (struct view){ 0 };
	assert_no_error(view_init(&fixture.view, &fixture.profile, &fixture.filter));
	browser_show(&fixture.browser, &fixture.view);
	assert_contains(before, ">-   30.00%");
	assert_string_equal(after(&fixture, ""), before);
}

TEST(any_keys_fit_any_window)
{
	static const char keys[] = "jjjkhl\n\n\nGg bcainN/tdes\033\033\177?wqq";
	SCOPED(fixture_deinit) struct fixture fixture = { 0 };
	uint64_t seed = 1;

	open_browser(&fixture);
	for (int round = 0; round < 3000; round++) {
		size_t width = random_next(&seed) % 90, height = random_next(&seed) % 12;

		browser_resize(&fixture.browser, width, height);
		after(&fixture, (char[]){ keys[random_next(&seed) % strlen(keys)], '\0' });
	}
}

static const struct view *view_at(struct live *live, uint64_t seconds)
{
	const struct view *view;

	while (!live_has_ended(live))
		live_poll(live, NULL, 0, 1);
	assert_no_error(live_refresh(live, SKETCH_START + seconds * NS_PER_SECOND, &view));
	return view;
}

TEST(samples_fade_and_only_one_segment_is_kept)
{
	struct sketch sketch = sketch_begin("trace");

	sketch_samples(&sketch, "forgotten", 1);
	sketch_segment(&sketch);
	sketch_samples(&sketch, "old", 10);
	sketch.next.time = SKETCH_START + 2 * NS_PER_SECOND;
	sketch_samples(&sketch, "new", 10);
	sketch_finish(&sketch);

	SCOPED(fd_close) int fd = open("trace", O_RDONLY);
	struct filter filter = { 0 };
	struct live_settings settings = { &filter, NULL, NS_PER_SECOND };
	AUTO(live_destroy) struct live *live = live_create(fd, &settings);
	const struct view *view = view_at(live, 3);

	assert_int_equal(view->profile->functions.count, 2);
	assert_between(weight_percent(view->profile->buckets.items[0].weight, view->events->total),
		       19.5, 20.5);
	assert_int_equal(view_at(live, 1 + LIVE_HALF_LIVES)->events->total.samples, 10);
	assert_int_equal(view_at(live, 3 + LIVE_HALF_LIVES)->profile->buckets.count, 0);
}

TEST(a_live_heap_has_the_blocks_in_use_at_their_full_size)
{
	struct sketch sketch = sketch_begin("trace");
	struct trace_heap_change change = { SKETCH_START, HEAP_ALLOCATED, .size = 1000, .count = 1,
					    .thread = sketch.next.thread };

	sketch_samples(&sketch, "main", 0);
	change.stack = sketch.next.stack;
	writer_add(sketch.writer, &(struct trace_event){ "allocated", .flags = EVENT_ALLOCATED });
	writer_add(sketch.writer, &(struct trace_event){ "live", .flags = EVENT_LIVE });
	for (change.block = 1; change.block <= 3; change.block++)
		writer_add(sketch.writer, &change);
	writer_add(sketch.writer,
		   &(struct trace_heap_change){ SKETCH_START, HEAP_FREED, .block = 2 });
	sketch_finish(&sketch);

	SCOPED(fd_close) int fd = open("trace", O_RDONLY);
	struct filter filter = { .event = "live" };
	struct live_settings settings = { &filter, NULL, NS_PER_SECOND };
	AUTO(live_destroy) struct live *live = live_create(fd, &settings);
	const struct view *view = view_at(live, 100);

	assert_int_equal(view->events[view->first_event].total.period, 2000);
	assert_int_equal(view->profile->buckets.count, 1);
}

TEST(a_view_ignores_threads_and_events_that_came_after_it)
{
	SCOPED(fixture_deinit) struct fixture fixture = { 0 };
	SCOPED(filter_deinit) struct filter filter = { 0 };
	SCOPED(page_free) text_page warnings = { 0 };
	struct diagnostics diagnostics = page_diagnostics(&warnings);

	open_browser(&fixture);
	for (uint32_t id = 1000; id < 100000; id++) {
		intern_id(&fixture.profile.threads, { .tid = id });
		intern_id(&fixture.profile.events, id);
	}
	patterns_add_names(&filter.patterns[FILTER_COMMS], "apq");
	warn_of_idle_patterns(&fixture.view, &filter, &diagnostics);
	assert_contains(warnings.items->text, "did you mean 'app'");
}

TEST(a_row_of_namesakes_annotates_the_hottest)
{
	SCOPED(fixture_deinit) struct fixture fixture = { 0 };
	struct sketch sketch = sketch_begin("trace");

	sketch_samples(&sketch, "early!main", 1);
	sketch_samples(&sketch, "busy!main", 98);
	sketch_samples(&sketch, "late!main", 1);
	sketch_finish(&sketch);
	browse_trace(&fixture, "sym");
	assert_contains(after(&fixture, "a"), "busy");
}

TEST(waits_come_first_and_lead_to_their_wakers)
{
	SCOPED(fixture_deinit) struct fixture fixture = { .filter.query.keep_waits = true };
	struct sketch sketch = sketch_begin("trace");
	struct trace_event waiting = { "off-cpu",
				       .flags = EVENT_COUNTS_NANOSECONDS | EVENT_OFF_CPU };

	sketch_samples(&sketch, "main;rebuild;libc.so.6!unlock", 10);
	sketch.next.waker_stack = sketch.next.stack;
	sketch.next.event = writer_add(sketch.writer, &waiting);
	sketch.next.wait = WAIT_LOCK;
	sketch.next.waker = WAKER_THREAD;
	sketch_samples(&sketch, "serve;lookup;libc.so.6!lock;[kernel]!schedule", 3);
	sketch.next.waker_stack = 0;
	sketch.next.waker = WAKER_TIMER;
	sketch_samples(&sketch, "serve;nap", 1);
	sketch_finish(&sketch);
	assert_no_error(sort_order_parse(WAIT_ORDER, &fixture.options.wait_order));
	browse_trace(&fixture, "dso,sym");
	assert_contains(after(&fixture, ""), "75.00%  3.00 ms  1.00 ms  lock  lookup");
	assert_contains(after(&fixture, "\n"), "75.00%  serve");
	assert_contains(after(&fixture, "c"), "75.00%  rebuild");
	assert_contains(after(&fixture, "G\n"), "No thread is known to have woken it");
	assert_contains(after(&fixture, "k"), "e cpu-clock");
	assert_contains(after(&fixture, "e"), "unlock");
}

static uint32_t add_frame(struct sketch *sketch, uint32_t parent, const char *name, bool is_script)
{
	struct trace_object object = { is_script ? OBJECT_SCRIPT : OBJECT_FILE,
				       .path = is_script ? "[python]" : "/bin/python" };

	return sketch_frame(sketch, parent,
			    (struct trace_function){ writer_add(sketch->writer, &object), *name, 1,
						     .name = name });
}

static void sketch_scripts_among_native_frames(void)
{
	struct sketch sketch = sketch_begin("trace");
	uint32_t start = add_frame(&sketch, ROOT_COMPLETE, "start", false);
	uint32_t job = add_frame(&sketch, start, "job", true);
	uint32_t map = add_frame(&sketch, job, "map", false);
	uint32_t parse = add_frame(&sketch, map, "parse", true);

	sketch_samples_at(&sketch, add_frame(&sketch, parse, "copy", false), 40);
	sketch_samples_at(&sketch, parse, 5);
	sketch_samples_at(&sketch, add_frame(&sketch, job, "parse", true), 10);
	sketch_samples_at(&sketch, map, 25);
	sketch_samples_at(&sketch, add_frame(&sketch, start, "init", false), 12);
	sketch_samples_at(&sketch, add_frame(&sketch, ROOT_UNWIND_FAILED, "init", false), 8);
	sketch_finish(&sketch);
}

TEST(a_key_hides_native_frames_as_no_native_does)
{
	SCOPED(fixture_deinit) struct fixture whole = { 0 };
	SCOPED(fixture_deinit)
	struct fixture scripts = { .filter.query.frames = FRAMES_OF_SCRIPTS };
	static const char *const steps[] = { "", "\n", "c", "s", "G\n", "gaq", "jc" };

	sketch_scripts_among_native_frames();
	browse_trace(&whole, "dso,sym");
	browse_trace(&scripts, "dso,sym");
	assert_contains(after(&whole, ""), "copy");
	assert_contains(after(&whole, "n"), "100 samples of cpu-clock [no native]");
	assert_contains(after(&whole, ""), "20.00%    20.00%  [unknown]      [native code]");
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) // Below the title.
		assert_string_equal(strchr(after(&whole, steps[i]), '\n'),
				    strchr(after(&scripts, steps[i]), '\n'));
	assert_contains(after(&whole, "n"), "copy");
	assert_contains(after(&scripts, "n"), "leave out --no-native");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(trees_open_a_fork_at_a_time),
		IN_SCRATCH(search_zoom_and_event_narrow_the_rows),
		IN_SCRATCH(the_cursor_and_open_rows_outlast_the_view),
		IN_SCRATCH(any_keys_fit_any_window),
		IN_SCRATCH(samples_fade_and_only_one_segment_is_kept),
		IN_SCRATCH(a_live_heap_has_the_blocks_in_use_at_their_full_size),
		IN_SCRATCH(a_view_ignores_threads_and_events_that_came_after_it),
		IN_SCRATCH(a_row_of_namesakes_annotates_the_hottest),
		IN_SCRATCH(waits_come_first_and_lead_to_their_wakers),
		IN_SCRATCH(a_key_hides_native_frames_as_no_native_does),
	};

	return RUN_TESTS(tests, argc, argv);
}
