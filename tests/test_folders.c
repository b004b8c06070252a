// Reading the folder of a rotating recording: spans of the clock, diffs of two, and cgroups.
#include <sys/stat.h>

#include "base/clock.h"
#include "base/wall_clock.h"
#include "format/folder.h"
#include "profile/cgroups.h"
#include "tests/support/sketch.h"

#define START (UINT64_C(1700000000) * NS_PER_SECOND) // 2023-11-14 22:13:20 UTC
#define CONTAINER "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

static struct sketch begin_period(uint64_t second)
{
	struct period period = { second + 1, START + second * NS_PER_SECOND, NS_PER_SECOND };
	AUTO(free) char *name = period_name(&period);
	AUTO(free) char *path = mem_printf("traces/%s", name);

	mkdir("traces", 0700);
	return sketch_begin_run(
		path, (struct trace_run){ .flags = RUN_ROTATED, .wall_start = period.start });
}

// Ten seconds. From the sixth on, `parse` has two thirds of each 100 ms, and not one tenth.
static void write_periods(void)
{
	for (uint64_t second = 0; second < 10; second++) {
		struct sketch sketch = begin_period(second);
		unsigned parsing = second < 5 ? 10 : 66;

		for (int i = 0; i < 10; i++) {
			sketch_samples(&sketch, "main;parse", parsing);
			sketch_samples(&sketch, "main;serve", 100 - parsing);
		}
		sketch_finish(&sketch);
	}
}

TEST(a_span_takes_parts_of_files_and_opens_no_others)
{
	write_periods();
	assert_string_equal(report_rows("traces --sort sym", "sym", "samples"),
			    "serve=6200 parse=3800 main=0");
	shell("for file in traces/*[1-48]-2023*; do echo spoilt >$file; done");
	assert_string_equal(report_rows("traces --sort sym --since @1700000004.5 --until "
					"2023-11-14T22:13:26.1Z",
					"sym", "samples"),
			    "serve=824 parse=776 main=0");
	assert_contains(shell("TZ=UTC $HWPROF report traces --since '2023-11-14 22:13:28.5'").out,
			"22:13:28 to 2023-11-14 22:13:30\nTime     1.50 s elapsed");
	assert_contains(try_shell("TZ=UTC $HWPROF report traces --since 10m").err,
			"the files are from 2023-11-14 22:13:20 to 2023-11-14 22:13:30");
	assert_contains(try_shell("$HWPROF report traces --time 1,2").err, "give --since");
}

TEST(every_reader_takes_a_folder)
{
	write_periods();
	shell("echo notes >traces/notes.txt; mkdir traces/other.data empty");
	assert_string_equal(shell("$HWPROF export traces --weight samples --since @1700000009").out,
			    "app;main;parse 660\napp;main;serve 340\n");
	assert_string_equal(shell("$HWPROF script traces | grep -c cpu-clock").out, "10000\n");
	assert_contains(shell("$HWPROF info traces").out, "10,000");
	shell("$HWPROF pack traces --since @1700000008.5 -o packed.data");
	assert_string_equal(report_rows("packed.data --sort sym", "sym", "samples"),
			    "parse=1320 serve=680 main=0");
	assert_contains(try_shell("$HWPROF report empty").err, "no trace named *.data");
}

TEST(a_diff_of_two_spans_scales_the_files_that_they_cut)
{
	write_periods();

	json_t *diff = hwprof_json("diff --sort sym -S parse traces --since @1700000000.3 --until "
				   "@1700000004.1 --vs --since @1700000005.9");
	json_t *row = json_array_get(json_object_get(diff, "rows"), 0);

	assert_between(json_number_value(json_object_get(row, "before")), 99.9e6, 100.1e6);
	assert_between(json_number_value(json_object_get(row, "after")), 659.9e6, 660.1e6);
	assert_string_equal(json_string_value(json_object_get(row, "verdict")), "slower");
}

TEST(a_wait_that_spans_files_is_one)
{
	for (uint64_t second = 0; second < 3; second++) {
		struct sketch sketch = begin_period(second);

		sketch.run.start += second * NS_PER_SECOND;
		sketch.run.id += second + 1;
		sketch_segment(&sketch);
		sketch.next = (struct trace_sample){
			sketch.run.start,
			NS_PER_SECOND,
			sketch.next.thread,
			.event = writer_add(sketch.writer,
					    &(struct trace_event){
						    "off-cpu", .flags = EVENT_COUNTS_NANOSECONDS |
									EVENT_OFF_CPU }),
			.wait = WAIT_SLEEP,
			.waker = second < 2 ? WAKER_NOT_YET : WAKER_TIMER
		};
		sketch_samples(&sketch, "main;nap", 1);
		sketch_finish(&sketch);
	}
	assert_string_equal(
		report_rows("traces --longer-than 2.5s --sort waker", "waker", "longest"),
		"[timer]=3e+09");
	assert_string_equal(report_rows("traces --since @1700000000.5 --until @1700000001.25 "
					"--wait sleep --sort wait",
					"wait", "period"),
			    "sleep=7.5e+08");
}

static void assert_instant(const char *text, int64_t since_start_ms)
{
	uint64_t time;

	assert_true(wall_clock_parse(text, START, &time));
	assert_int_equal(time, START + since_start_ms * NS_PER_MS);
}

TEST(instants_are_read_as_people_write_them)
{
	static const char *const wrong[] = { "",	   "10",	 "25:00",
					     "2023-02-30", "14:05 x",	 "2023-11-14T",
					     "1960-01-01", "9999-01-01", "10M",
					     "@" };
	uint64_t time;

	setenv("TZ", "CET-1", true);
	tzset();
	assert_instant("Now", 0);
	assert_instant("1m30s", -90000);
	assert_instant("10m ago", -600000);
	assert_instant("23:13", -20000);
	assert_instant("23:13:19.25", -750);
	assert_instant("23:14", 40000 - 86400000);
	assert_instant("03:43+05:30", -20000);
	assert_instant("2023-11-15", 2800000);
	assert_instant("2023-11-14t22:13:21Z", 1000);
	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++)
		assert_false(wall_clock_parse(wrong[i], START, &time));
	unsetenv("TZ");
}

TEST(a_name_is_a_periods_only_as_hwprof_spells_it)
{
	uint64_t seed = 22;

	for (int i = 0; i < 2000; i++) {
		struct period period = { random_next(&seed) % 10000000,
					 random_next(&seed) % 4000000000000 * NS_PER_MS,
					 (1 + random_next(&seed) % 5000) * NS_PER_MS },
			      read;
		AUTO(free) char *name = period_name(&period);

		assert_true(period_parse_name(name, &read));
		assert_memory_equal(&read, &period, sizeof(period));
		name[random_next(&seed) % strlen(name)] = "09-. Zsm+\0"[random_next(&seed) % 10];

		AUTO(free) char *again = period_parse_name(name, &read) ? period_name(&read) : NULL;

		assert_true(!again || strcmp(again, name) == 0);
	}
	assert_false(period_parse_name("1-20231114T221320.000Z-1s.data", &(struct period){ 0 }));
}

TEST(samples_are_sorted_and_filtered_by_cgroup)
{
	static const char *const cgroups[] = {
		"",
		"/system.slice/web.service",
		"/system.slice/web.service/worker",
		"/system.slice/website.service",
		("/kubepods/pod1/" CONTAINER),
		("/machine.slice/libpod-conmon-" CONTAINER ".scope"),
	};
	struct sketch sketch = sketch_begin("hwprof.data");

	for (unsigned i = 0; i < ARRAY_SIZE(cgroups); i++) {
		sketch.next.thread = writer_add(
			sketch.writer, &(struct trace_thread){ 1, 7, 7, 0, "app", cgroups[i] });
		sketch_samples(&sketch, "main", 1 << i);
	}
	sketch_finish(&sketch);
	assert_string_equal(report_rows("--sort unit --cgroup /system.slice", "unit", "samples"),
			    "website.service=8 web.service=6");
	assert_string_equal(report_rows("--sort container", "container", "samples"),
			    "[none]=46 0123456789ab=16 [unknown]=1");
	assert_string_equal(report_rows("--sort sym --cgroup web,012345", "sym", "samples"),
			    "main=22");
	assert_contains(shell("$HWPROF report --cgroup we").err, "no sampled cgroup matches 'we'");
	assert_false(cgroup_matches("/system.slice/web.service", "/web.service"));
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(a_span_takes_parts_of_files_and_opens_no_others),
		IN_SCRATCH(every_reader_takes_a_folder),
		IN_SCRATCH(a_diff_of_two_spans_scales_the_files_that_they_cut),
		IN_SCRATCH(a_wait_that_spans_files_is_one),
		cmocka_unit_test(instants_are_read_as_people_write_them),
		cmocka_unit_test(a_name_is_a_periods_only_as_hwprof_spells_it),
		IN_SCRATCH(samples_are_sorted_and_filtered_by_cgroup),
	};

	return RUN_TESTS(tests, argc, argv);
}
