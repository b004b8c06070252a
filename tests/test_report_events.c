// Reports of more than a launched command's CPU time: waits, groups, targets and imports.
#include <fcntl.h>

#include "base/clock.h"
#include "tests/support/sketch.h"

static struct sketch begin_run(struct trace_run run)
{
	struct sketch sketch = { .fd = open("hwprof.data", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC,
					    0600),
				 .next = { .time = SKETCH_START, .period = SKETCH_PERIOD } };
	struct trace_event event = { "cpu-clock", EVENT_COUNTS_NANOSECONDS, .frequency = 1000 };

	sketch.writer = writer_create(sketch.fd);
	writer_add(sketch.writer, &run);
	sketch.next.event = writer_add(sketch.writer, &event);
	sketch_thread(&sketch, "app", 100, 100);
	return sketch;
}

static const char *squeezed(const char *arguments)
{
	return shell("$HWPROF %s | tr -s ' '", arguments).out;
}

TEST(waits_are_grouped_by_kind)
{
	struct sketch sketch = sketch_begin("hwprof.data");
	struct trace_event event = { "off-cpu", EVENT_COUNTS_NANOSECONDS | EVENT_OFF_CPU,
				     .period = 1 };

	sketch.next.event = writer_add(sketch.writer, &event);
	sketch.next.period = 100 * NS_PER_MS;
	sketch.next.wait = WAIT_SLEEP;
	sketch_samples(&sketch, "main;nap", 4);
	sketch.next.wait = WAIT_CHILD;
	sketch_samples(&sketch, "main;nap", 1);
	sketch.next.wait = WAIT_LOST;
	sketch_samples_at(&sketch, ROOT_LOST, 2);
	sketch.next.wait = UINT32_MAX;
	sketch_samples(&sketch, "main;nap", 1);
	sketch_finish(&sketch);
	assert_string_equal(report_rows("--event off-cpu -s wait", "wait", "samples"),
			    "sleep=4 [lost]=2 [unknown]=1 child or join=1");
	assert_string_equal(report_rows("--event off-cpu", "sym", "samples"),
			    "nap=6 [lost]=2 main=0");
	assert_int_equal(
		json_member(json_object_get(hwprof_json("report"), "quality"), "truncated"), 0);
	assert_contains(squeezed("report"), "8 of off-cpu, 800 ms of waiting");
	assert_contains(squeezed("export --event off-cpu --format folded"), "app;[lost] ");
	assert_lacks(shell("$HWPROF report").err, "truncated");
}

TEST(a_group_shares_one_table)
{
	struct sketch sketch = sketch_begin("hwprof.data");
	struct trace_event faults = { "faults", .leader = sketch.next.event };

	sketch_samples(&sketch, "compute", 3);
	sketch_samples(&sketch, "touch", 1);
	sketch.next.event = writer_add(sketch.writer, &faults);
	sketch.next.period = 10;
	sketch_samples(&sketch, "touch", 9);
	sketch_samples(&sketch, "brief", 1);
	sketch.next.event = writer_add(sketch.writer, &(struct trace_event){ .name = "alone" });
	sketch_samples(&sketch, "touch", 1);
	sketch_finish(&sketch);
	assert_contains(squeezed("report -s sym --no-children"),
			"cpu-clock faults Symbol\n 75.00% 0.00% compute\n 25.00% 90.00% touch\n"
			" 0.00% 10.00% brief\n");
	assert_string_equal(squeezed("report -s sym --no-children --percent-limit 80 --format csv"),
			    "event,sym,samples,period,overhead,period:faults,overhead:faults\r\n"
			    "cpu-clock,touch,1,1000000,25,90,90\r\nalone,touch,1,10,100,,\r\n");
	assert_contains(squeezed("report -g --children"), "brief");
	assert_contains(squeezed("report --event faults"), "Overhead");
	assert_int_equal(json_array_size(json_object_get(hwprof_json("report"), "events")), 3);
}

TEST(events_that_lead_each_other_stand_alone)
{
	struct sketch sketch = sketch_begin("hwprof.data");
	uint32_t first = sketch.next.event + 1;

	for (uint32_t i = 0; i < 2; i++) {
		struct trace_event event = { i ? "b" : "a", .leader = first + !i };

		sketch.next.event = writer_add(sketch.writer, &event);
		sketch_samples(&sketch, i ? "in_b" : "in_a", 1);
	}
	sketch_finish(&sketch);
	assert_contains(squeezed("report"), "in_a");
	assert_contains(squeezed("report"), "in_b");
}

static const char *warnings_for_half_sampled(uint32_t flags)
{
	struct sketch sketch = begin_run((struct trace_run){ .flags = flags });
	struct trace_end end = { END_HAS_CPU_TIME | END_HAS_ELAPSED, .elapsed = NS_PER_SECOND,
				 .user_time = 200 * NS_PER_MS, .system_time = 200 * NS_PER_MS };

	sketch_samples(&sketch, "main", 200);
	writer_add(sketch.writer, &end);
	sketch_abandon(&sketch);
	return shell("$HWPROF report").err;
}

TEST(time_without_samples_is_noticed)
{
	assert_contains(warnings_for_half_sampled(0),
			"cover only 200 ms of the 400 ms of CPU time");
	assert_contains(warnings_for_half_sampled(0), "--off-cpu");
	assert_lacks(warnings_for_half_sampled(RUN_USER_ONLY), "higher -F");
	assert_lacks(warnings_for_half_sampled(RUN_ATTACHED), "higher -F");
	assert_string_equal(warnings_for_half_sampled(RUN_SYSTEM_WIDE), "");
}

TEST(an_import_has_remedies_of_its_own)
{
	struct sketch sketch = begin_run((struct trace_run){ .sampler = "perf.data" });
	const struct trace_object objects[] = {
		{ OBJECT_FILE, OBJECT_UNREADABLE, .path = "/bin/gone" },
		{ OBJECT_KERNEL, .path = "[kernel.kallsyms]" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(objects); i++) {
		struct trace_function nameless = { .object =
							   writer_add(sketch.writer, &objects[i]) };

		sketch_samples_at(&sketch, sketch_frame(&sketch, ROOT_STACK_TRUNCATED, nameless),
				  100);
	}
	writer_add(sketch.writer, &(struct trace_note){ "something was odd" });
	sketch_finish(&sketch);

	const char *warnings = shell("$HWPROF report").err;

	assert_contains(warnings, "no copy of that build is here; give --symfs");
	assert_contains(warnings, "no symbols for that kernel");
	assert_contains(warnings, "8 KiB by default");
	assert_contains(warnings, "while importing: something was odd");
}

TEST(a_target_is_not_a_command)
{
	struct sketch sketch = begin_run((struct trace_run){
		.flags = RUN_SYSTEM_WIDE, .command = { (const uint8_t *)"-a", sizeof("-a") } });

	sketch_samples(&sketch, "main", 1);
	sketch_thread(&sketch, "swapper", 0, 0);
	sketch_samples(&sketch, "[kernel.kallsyms]!do_idle", 3);
	sketch_finish(&sketch);
	assert_contains(squeezed("report"), "Target system-wide: -a\n");
	assert_contains(squeezed("report"), "Idle 75.0%");
	assert_contains(squeezed("info"), "Target -a\n");
	assert_contains(squeezed("info"), "Samples Idle");
}

TEST(a_metric_may_need_only_one_event)
{
	struct sketch sketch =
		begin_run((struct trace_run){ .metrics = "event t = cpu-clock\n"
							 "metric ms \"Time\" = t / 1000000\n" });

	sketch_samples(&sketch, "main", 200);
	sketch_finish(&sketch);
	assert_contains(shell("$HWPROF report --format json").out, "\"ms\": 200");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(waits_are_grouped_by_kind),
		IN_SCRATCH(a_group_shares_one_table),
		IN_SCRATCH(events_that_lead_each_other_stand_alone),
		IN_SCRATCH(time_without_samples_is_noticed),
		IN_SCRATCH(an_import_has_remedies_of_its_own),
		IN_SCRATCH(a_target_is_not_a_command),
		IN_SCRATCH(a_metric_may_need_only_one_event),
	};

	return RUN_TESTS(tests, argc, argv);
}
