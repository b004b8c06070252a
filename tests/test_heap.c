// `record --heap`, on programs whose allocations are known.
#include "tests/support/sketch.h"
#include "tests/support/stacks.h"

#define RECORD "\"$HWPROF\" record -q "
#define MB (1 << 20)

static void build_heap(const char *flags)
{
	AUTO(free) char *all = mem_printf("-D_GNU_SOURCE -w %s", flags);

	build_program("heap", all);
}

// Returns what the recorder said.
static const char *play(const char *options, const char *scenario)
{
	build_heap("");
	return shell(RECORD "%s ./heap %s", options, scenario).err;
}

// Of the stacks that end in the function.
static long long own(const char *event, const char *function)
{
	AUTO(free) char *arguments = mem_printf("report --sort sym --event %s", event);
	json_t *table = json_array_get(json_object_get(hwprof_json(arguments), "events"), 0), *row;
	size_t index;

	json_array_foreach(json_object_get(table, "rows"), index, row)
	{
		if (strcmp(json_string_value(json_object_get(row, "sym")), function) == 0)
			return json_member(row, "period");
	}
	return 0;
}

static void assert_each_has_one_live(const char *const *functions, const int *sizes, size_t count)
{
	const char *allocated = report_rows("--sort sym --event allocated", "sym", "period");
	const char *live = report_rows("--sort sym --event live", "sym", "period");

	for (size_t i = 0; i < count; i++) {
		AUTO(free) char *once = mem_printf("%s=%d", functions[i], sizes[i]);
		AUTO(free) char *twice = mem_printf("%s=%d", functions[i], 2 * sizes[i]);

		assert_contains(live, once);
		assert_contains(allocated, twice);
	}
}

static void assert_functions_are_right(void)
{
	static const char *const functions[] = { "by_calloc",	     "by_aligned_alloc",
						 "by_memalign",	     "by_valloc",
						 "by_reallocarray",  "by_realloc",
						 "by_posix_memalign" };
	static const int sizes[] = { 200, 320, 400, 500, 600, 70000, 800 };

	assert_each_has_one_live(functions, sizes, ARRAY_SIZE(sizes));
	assert_int_equal(own("live", "by_malloc"), 100);
	assert_int_equal(own("live", "medium"), 4000);
	assert_int_equal(own("live", "small"), 0);
	assert_int_equal(own("live", "after_failures"), 333);
	assert_int_equal(own("allocations", "of_nothing"), 2);
}

static void assert_operators_are_right(void)
{
	static const char *const functions[] = { "plain", "array", "no_throw", "aligned" };
	static const int sizes[] = { 8, 1000, 2000, 256 };

	assert_each_has_one_live(functions, sizes, ARRAY_SIZE(sizes));
}

TEST(each_function_is_counted_for_its_caller)
{
	assert_string_equal(play("--heap=1", "functions"), "");
	assert_functions_are_right();
	assert_int_equal(own("live", "before_main"), 111);
	assert_int_equal(own("live", "after_main"), 222);
	assert_int_equal(weight_of(folded("--event live"), "_start;functions;by_calloc"), 200);
}

TEST(operators_are_counted_once_and_still_throw)
{
	need_program("g++");
	shell("g++ -O2 -DTHROWS -Wl,-z,now -o app \"$TESTS/programs/heap.cpp\"");
	shell(RECORD "--heap=1 ./app");
	assert_operators_are_right();
}

TEST(a_plugin_gets_the_operators_that_it_brings)
{
	need_program("g++");
	shell("g++ -O2 -DTHROWS -shared -fPIC -o plugin.so \"$TESTS/programs/heap.cpp\"");
	play("--heap=1", "plugin");
	assert_operators_are_right();
}

static void check_allocator(const char *library)
{
	AUTO(free) char *test = mem_printf("test -f \"$(cc -print-file-name=%s)\"", library);
	AUTO(free) char *flags = mem_printf("-Wl,--no-as-needed -l:%s", library);

	need_program("g++");
	skip_unless(test, library);
	build_heap(flags);
	shell(RECORD "--heap=1 ./heap functions");
	assert_functions_are_right();
	assert_lacks(folded(""), "lloc.so");

	shell("g++ -O2 -o app \"$TESTS/programs/heap.cpp\"");
	assert_string_equal(
		shell(RECORD
		      "--heap=1 env LD_PRELOAD=%s sh -c './app; echo $LD_PRELOAD' | tr -d '\\n'",
		      library)
			.out,
		library);
	assert_operators_are_right();
}

TEST(jemalloc_works_linked_or_preloaded)
{
	check_allocator("libjemalloc.so.2");
}

TEST(tcmalloc_works_linked_or_preloaded)
{
	check_allocator("libtcmalloc_minimal.so.4");
}

TEST(mimalloc_works_linked_or_preloaded)
{
	check_allocator("libmimalloc.so.2");
}

TEST(anonymous_mappings_are_followed_piece_by_piece)
{
	play("--heap=1", "mappings");
	assert_int_equal(own("allocated", "by_mmap"), 12 * MB);
	assert_int_equal(own("live", "by_mmap"), 2 * MB);
	assert_int_equal(own("allocated", "grow"), 8 * MB);
	assert_int_equal(own("allocated", "reserve") + own("allocated", "map_file"), 0);
}

// Their samples fill the region many times over, so they must wait for the recorder.
TEST(threads_lose_nothing_and_free_what_another_allocated)
{
	assert_string_equal(play("--heap=1", "threads"), "");
	assert_int_equal(own("allocations", "small"), 40000);
	assert_int_equal(own("allocated", "churn"), 40000 * 64);
	assert_int_equal(own("live", "small") + own("live", "churn") + own("live", "large"), 0);
	assert_int_equal(own("live", "medium"), 4 * 4000);
}

static void check_children(const char *options)
{
	play(options, "children");
	assert_int_equal(own("live", "in_child"), 4 * 2 * MB);
	assert_int_equal(own("live", "large"), 3 * MB);
	assert_int_equal(own("peak", "in_child"), 2 * MB);
}

TEST(a_process_has_its_own_blocks_until_it_ends_however_it_does)
{
	check_children("--heap=1");
}

TEST(it_works_beside_perf_events)
{
	need_perf_events();
	check_children("--heap=1 -e page-faults -c 1 --sampler perf");
	assert_true(weight_of(folded("--event page-faults"), "children") > 0);
}

TEST(it_works_beside_timers_where_perf_events_are_refused)
{
	need_ptrace();
	build_heap("");
	build_program("refuse", "");
	shell("./refuse perf_event_open " RECORD "--heap=1 -F 999 ./heap threads");
	assert_int_equal(own("allocations", "small"), 40000);
	assert_true(weight_of(folded("--event cpu-clock"), "churn") > 0);
}

// The bounds are six standard errors.
TEST(samples_stand_for_all_the_bytes_and_blocks)
{
	play("--heap=16K", "sizes");
	assert_between(own("allocated", "small"), 48e6 * 0.89, 48e6 * 1.11);
	assert_between(own("allocations", "small"), 1e6 * 0.89, 1e6 * 1.11);
	assert_between(own("live", "medium"), 24e6 * 0.85, 24e6 * 1.15);
	assert_int_equal(own("allocated", "large"), 16 * 3 * MB);
	assert_int_equal(own("live", "small"), 0);
}

TEST(a_loop_of_large_blocks_is_thinned_without_bias)
{
	play("--heap", "large-blocks");
	assert_between(own("allocations", "large"), 300000 * 0.85, 300000 * 1.15);
	assert_true(weight_of(shell("\"$HWPROF\" export --weight samples").out, "large") < 100000);
}

TEST(each_period_has_the_blocks_of_earlier_ones)
{
	play("--heap=1 --rotate 100ms -o folder", "periods");
	shell("cp \"folder/$(ls folder | tail -n 1)\" hwprof.data");
	assert_int_equal(weight_of(folded("--event live"), "_start;periods;medium"), 4000);
	assert_int_equal(own("allocated", "medium") + own("live", "large"), 0);

	assert_int_equal(weight_of(folded("-i folder --event live"), "medium"), 4000);
	assert_int_equal(weight_of(folded("-i folder --event peak"), "large"), 3 * MB);
}

TEST(growth_outside_the_heap_is_shown_and_named)
{
	play("--heap=1", "not-heap");

	struct outcome report = shell("\"$HWPROF\" report");

	assert_contains(report.out, "░░░");
	assert_contains(report.err, "the resident size reached 9");
}

TEST(a_stopped_recorder_does_not_stop_the_program_and_losses_are_counted)
{
	assert_contains(play("--heap=1", "recorder-stopped"), "samples were lost");
	assert_true(
		own("allocations", "small") +
			json_member(json_object_get(hwprof_json("report"), "quality"), "lost") >=
		100000);
	assert_int_equal(own("live", "small"), 0);
}

TEST(the_program_outlives_a_killed_recorder)
{
	build_heap("");
	assert_string_equal(shell(RECORD "--heap=1 ./heap recorder-killed | cat").out, "done\n");
}

static void assert_says(const char *command, const char *reason)
{
	assert_contains(shell(RECORD "--heap %s", command).err, reason);
	assert_contains(shell("\"$HWPROF\" report").err, reason);
}

TEST(what_cannot_be_seen_is_named)
{
	shell("echo 'int main(void) { return 0; }' >empty.c; cc -static -o static empty.c");
	assert_says("./static", "static cannot load hwprof's library");
	assert_contains(shell("\"$HWPROF\" report").err, "does not show that there was none");
	assert_says("env ./static", "static cannot load hwprof's library");

	shell("echo 'void *malloc(unsigned long size) { return 0; }' >own.c; cc -o own own.c "
	      "empty.c");
	assert_says("./own", "own has a malloc of its own");
	shell("cc -fsanitize=address -o sanitized empty.c");
	assert_says("./sanitized", "sanitized is built with a sanitizer");
	shell("cc -fsanitize=thread -o sanitized empty.c");
	if (try_shell("./sanitized").status == 0) // It does not run on every kernel.
		assert_says("./sanitized", "sanitized is built with a sanitizer");
}

TEST(an_allocator_under_other_names_is_named)
{
	shell("echo '#include <sys/mman.h>\n__attribute__((noipa)) int _rjem_map(void) "
	      "{ return !mmap(0, 1 << 24, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }\n"
	      "int main(void) { return _rjem_map(); }' >app.c; cc -o app app.c");
	shell(RECORD "--heap ./app");
	assert_contains(shell("\"$HWPROF\" report").err, "app has an allocator linked in");
}

TEST(a_runtime_with_its_own_heap_is_named)
{
	need_program("node");
	assert_says("node --version", "node keeps its objects in a heap of its own");
}

TEST(python_has_its_frames_and_is_told_of_its_pools)
{
	need_program("python3");
	shell("printf 'import time\\ndef hoard(): return [bytes(5000) for _ in range(4000)]\\n"
	      "time.sleep(0.2)\\nhoard()\\n' >app.py");
	assert_contains(shell(RECORD "--heap=16K python3 app.py").err, "PYTHONMALLOC=malloc");
	assert_between(weight_of(folded("--event peak --no-native"), "hoard"), 16e6, 25e6);
	assert_lacks(shell("PYTHONMALLOC=malloc " RECORD "--heap python3 -c pass").err, "pools");
}

TEST(rust_starts_at_the_caller_of_its_allocator)
{
	need_program("rustc");
	shell("echo '#[inline(never)] fn grow(v: &mut Vec<u8>) { v.reserve_exact(12345) }\n"
	      "fn main() { let mut v = Vec::new(); grow(&mut v); println!(\"{:p}\", v.as_ptr()) }' "
	      ">app.rs; rustc -O app.rs");
	shell(RECORD "--heap=1 ./app");
	assert_int_equal(own("allocated", "app::grow"), 12345);
}

TEST(taking_the_address_of_malloc_is_no_malloc_of_its_own)
{
	shell("echo '#include <stdlib.h>\nint main(void) { void *(*volatile f)(size_t) = malloc; "
	      "return !f(77); }' >app.c; cc -fno-pie -no-pie -o app app.c");
	assert_string_equal(shell(RECORD "--heap=1 ./app").err, "");
	assert_int_equal(own("live", "main"), 77);
}

TEST(compare_finds_the_function_that_holds_more)
{
	build_heap("");

	struct outcome outcome = try_shell("\"$HWPROF\" compare --event live --heap=16K --runs 8 "
					   "--fail-above 5 './heap functions' './heap sizes'");

	assert_int_equal(outcome.status, 3);
	assert_contains(outcome.out, "higher  heap           medium");
	assert_contains(outcome.out, " MiB");
}

TEST(bad_requests_are_refused)
{
	assert_contains(try_shell(RECORD "--heap=0 true").err, "--heap");
	assert_contains(try_shell(RECORD "--heap=2G true").err, "to 1G");
	assert_contains(try_shell(RECORD "--heap -p $$").err, "needs a command");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(each_function_is_counted_for_its_caller),
		IN_SCRATCH(operators_are_counted_once_and_still_throw),
		IN_SCRATCH(a_plugin_gets_the_operators_that_it_brings),
		IN_SCRATCH(jemalloc_works_linked_or_preloaded),
		IN_SCRATCH(tcmalloc_works_linked_or_preloaded),
		IN_SCRATCH(mimalloc_works_linked_or_preloaded),
		IN_SCRATCH(anonymous_mappings_are_followed_piece_by_piece),
		IN_SCRATCH(threads_lose_nothing_and_free_what_another_allocated),
		IN_SCRATCH(a_process_has_its_own_blocks_until_it_ends_however_it_does),
		IN_SCRATCH(it_works_beside_perf_events),
		IN_SCRATCH(it_works_beside_timers_where_perf_events_are_refused),
		IN_SCRATCH(samples_stand_for_all_the_bytes_and_blocks),
		IN_SCRATCH(a_loop_of_large_blocks_is_thinned_without_bias),
		IN_SCRATCH(each_period_has_the_blocks_of_earlier_ones),
		IN_SCRATCH(growth_outside_the_heap_is_shown_and_named),
		IN_SCRATCH(a_stopped_recorder_does_not_stop_the_program_and_losses_are_counted),
		IN_SCRATCH(the_program_outlives_a_killed_recorder),
		IN_SCRATCH(what_cannot_be_seen_is_named),
		IN_SCRATCH(an_allocator_under_other_names_is_named),
		IN_SCRATCH(a_runtime_with_its_own_heap_is_named),
		IN_SCRATCH(python_has_its_frames_and_is_told_of_its_pools),
		IN_SCRATCH(rust_starts_at_the_caller_of_its_allocator),
		IN_SCRATCH(taking_the_address_of_malloc_is_no_malloc_of_its_own),
		IN_SCRATCH(compare_finds_the_function_that_holds_more),
		IN_SCRATCH(bad_requests_are_refused),
	};

	return RUN_TESTS(tests, argc, argv);
}
