// Figures that are easy to get plausibly wrong: CPU time, spans of waits, and what is not known.
#include <stdlib.h>

#include "base/clock.h"
#include "tests/support/sketch.h"
#include "tests/support/stacks.h"

#define RECORD "\"$HWPROF\" record -q "

static const json_t *first_run(void)
{
	return json_array_get(json_object_get(hwprof_json("info"), "runs"), 0);
}

static double number_before(const char *text, const char *label)
{
	const char *at = strstr(text, label);

	assert_non_null(at);
	while (at > text && strchr("0123456789.", at[-1]))
		at--;
	return strtod(at, NULL);
}

// No samples of time are taken, so that only the recorder can know.
TEST(cpu_time_includes_children_that_nobody_waited_for)
{
	need_perf_events();
	build_program("unwaited", "");
	for (int i = 0; i < 2; i++) {
		shell(RECORD "-e page-faults ./unwaited %s", i ? "ignored" : "orphaned");
		assert_between(json_member(first_run(), "cpu_time"), 290e6, 450e6);
		assert_null(json_object_get(first_run(), "user_time"));
		assert_between(number_before(shell("$HWPROF report").out, " ms of CPU time"), 290,
			       450);
	}
	assert_between(number_before(shell("$HWPROF stat -e cs ./unwaited ignored").err,
				     " seconds user and sys"),
		       0.29, 0.45);
	shell(RECORD "-e page-faults sh -c '/bin/true; /bin/true; :'");
	assert_non_null(json_object_get(first_run(), "user_time"));
}

static void sketch_child(uint32_t run_flags, uint64_t stated_time, unsigned samples)
{
	struct sketch sketch =
		sketch_begin_run("hwprof.data", (struct trace_run){ .flags = run_flags });
	struct trace_end end = { END_HAS_CPU_TIME | END_HAS_ELAPSED, .elapsed = NS_PER_SECOND,
				 .user_time = stated_time };

	writer_add(sketch.writer, &(struct trace_process){ .serial = 1, .pid = 1 });
	writer_add(sketch.writer, &(struct trace_process){ 2, 1, .pid = 2, .start = SKETCH_START });
	sketch_thread(&sketch, "child", 2, 2);
	sketch_samples(&sketch, "main", samples);
	writer_add(sketch.writer, &end);
	sketch_abandon(&sketch);
}

TEST(a_cpu_time_that_leaves_out_a_sampled_child_is_not_shown)
{
	sketch_child(0, 600 * NS_PER_MS, 600);
	assert_contains(shell("$HWPROF report").out, "600 ms of CPU time");
	sketch_child(0, NS_PER_MS, 600);
	assert_lacks(shell("$HWPROF report").out, "CPU time");
	assert_lacks(shell("$HWPROF report").err, "waited");
	sketch_child(RUN_ATTACHED, 600 * NS_PER_MS, 1);
	assert_lacks(shell("$HWPROF report").out, "CPU time");
}

TEST(a_fork_and_its_exec_are_one_program)
{
	need_perf_events();
	shell(RECORD "sh -c '/bin/true; /bin/true; /bin/true; :'");
	assert_int_equal(json_member(first_run(), "processes"), 4);
}

// A nap from 0 to 3 s, and a lock from 3 to 4 s.
static void sketch_waits(void)
{
	struct sketch sketch = sketch_begin("hwprof.data");
	struct trace_event event = { "off-cpu", EVENT_COUNTS_NANOSECONDS | EVENT_OFF_CPU,
				     .period = 1 };

	sketch.next.event = writer_add(sketch.writer, &event);
	sketch.next.period = 3 * NS_PER_SECOND;
	sketch.next.wait = WAIT_SLEEP;
	sketch_samples(&sketch, "nap", 1);
	sketch.next.time = SKETCH_START + 3 * NS_PER_SECOND;
	sketch.next.period = NS_PER_SECOND;
	sketch.next.wait = WAIT_LOCK;
	sketch_samples(&sketch, "lock", 1);
	sketch_finish(&sketch);
}

TEST(a_wait_counts_as_far_as_it_lies_within_the_span)
{
	sketch_waits();
	assert_string_equal(folded("--event off-cpu --time 0,1"), "app;nap 1000000000\n");
	assert_string_equal(folded("--event off-cpu --time 1s,1500ms"), "app;nap 500000000\n");
	assert_string_equal(folded("--event off-cpu --time 2.5,3.25"),
			    "app;nap 500000000\napp;lock 250000000\n");
	assert_string_equal(folded("--event off-cpu --time 3,"), "app;lock 1000000000\n");
	assert_string_equal(folded("--event off-cpu --time 4,"), "");
}

static const char *ask_firefox(const char *options, const char *expression)
{
	need_program("python3");
	return shell("$HWPROF export --format firefox %s | python3 -c 'import json, sys\n"
		     "profile = json.load(sys.stdin); thread = profile[\"threads\"][0]\n"
		     "text = thread[\"stringTable\"]\n"
		     "name = lambda stack: text[thread[\"stackTable\"][\"data\"][stack][1]]\n"
		     "print(%s, end=\"\")'",
		     options, expression)
		.out;
}

TEST(firefox_gets_the_lengths_of_waits)
{
	sketch_waits();
	assert_string_equal(ask_firefox("--time 1,",
					"[(text[m[0]], m[1], m[2], "
					"name(m[5][\"stack\"][\"samples\"][\"data\"][0][0])) "
					"for m in thread[\"markers\"][\"data\"]]"),
			    "[('sleep', 1000.0, 3000.0, 'nap (in app)'), ('lock', 3000.0, 4000.0, "
			    "'lock (in app)')]");
	assert_string_equal(ask_firefox("--event off-cpu",
					"[round(sum(profile[\"meta\"][\"interval\"] for s in "
					"thread[\"samples\"][\"data\"] if f in name(s[0]))) for f "
					"in (\"nap\", \"lock\")]"),
			    "[3000, 1000]");
}

TEST(without_kernel_frames_the_system_call_is_unknown)
{
	static const char *const events[][2] = {
		{ "cpu-clock:u", "[unknown]=1" },
		{ "cpu/event=1/upp", "[unknown]=1" },
		{ "cpu-clock:uk", "[none]=1" },
		{ "sched:sched_setup", "[none]=1" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		struct sketch sketch = sketch_begin("hwprof.data");
		AUTO(free) char *options = mem_printf("--sort syscall --event %s", events[i][0]);

		sketch.next.event =
			writer_add(sketch.writer, &(struct trace_event){ .name = events[i][0] });
		sketch_samples(&sketch, "main;libc.so!read", 1);
		sketch_finish(&sketch);
		assert_string_equal(report_rows(options, "syscall", "samples"), events[i][1]);
	}
}

TEST(filters_find_inlined_functions)
{
	need_perf_events();
	build_program("inlined", "-g");
	shell(RECORD "-g -e cpu-clock:u ./inlined");

	const char *by_line =
		report_rows("--sort srcline --focus '^host$' --no-children", "srcline", "samples");

	assert_contains(report_rows("--focus '^middle$'", "sym", "samples"), "host=");
	assert_lacks(report_rows("--focus '^middle$'", "sym", "samples"), "inner=");
	assert_lacks(report_rows("--ignore '^inner$' --no-children", "sym", "samples"), "host=");
	assert_contains(report_rows("--charge-to '^middle$' --no-children", "sym", "samples"),
			"middle=");
	assert_contains(report_rows("--symbols inner", "sym", "samples"), "inner=");
	assert_string_equal(report_rows("--focus '^middle$' --no-inline", "sym", "samples"), "");
	assert_int_equal(strncmp(by_line, "inlined.c:6=", strlen("inlined.c:6=")), 0);
}

TEST(one_thread_uses_one_cpu_however_short_its_regions)
{
	need_perf_events();
	need_program("pkg-config");
	build_program("short_regions", "$(PKG_CONFIG_PATH=\"${HWPROF%/*}/lib/pkgconfig\" "
				       "pkg-config --cflags --libs hwprof)");

	const char *said = shell("$HWPROF stat -m -e task-clock ./short_regions").err;

	double cpus = number_before(said, " CPUs utilized");

	assert_between(cpus, 0, 1.001);
	// On a busy machine, preemption makes the region longer than its markers.
	if (cpus > 0.999)
		assert_contains(said, "region 'short' takes only");
}

// Each limit is either refused or enough for the whole duration.
TEST(few_descriptors_never_end_a_run_early)
{
	need_perf_events();
	shell("sleep 30 >/dev/null 2>&1 & target=$!; trap 'kill $target' EXIT; "
	      "for limit in $(seq 8 $((40 + 4 * $(nproc --all)))); do "
	      "  prlimit --nofile=$limit " RECORD "-p $target --duration 200ms && exit; "
	      "done; exit 1");
	assert_true(json_member(first_run(), "elapsed") >= (long long)(200 * NS_PER_MS));
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(cpu_time_includes_children_that_nobody_waited_for),
		IN_SCRATCH(a_cpu_time_that_leaves_out_a_sampled_child_is_not_shown),
		IN_SCRATCH(a_fork_and_its_exec_are_one_program),
		IN_SCRATCH(a_wait_counts_as_far_as_it_lies_within_the_span),
		IN_SCRATCH(firefox_gets_the_lengths_of_waits),
		IN_SCRATCH(without_kernel_frames_the_system_call_is_unknown),
		IN_SCRATCH(filters_find_inlined_functions),
		IN_SCRATCH(one_thread_uses_one_cpu_however_short_its_regions),
		IN_SCRATCH(few_descriptors_never_end_a_run_early),
	};

	return RUN_TESTS(tests, argc, argv);
}
