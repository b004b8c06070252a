// Time off the CPU, counter values, tracepoints, and a recorder under more load than it can take.
#include "tests/support/sketch.h"
#include "tests/support/stacks.h"

#define RECORD "\"$HWPROF\" record "
#define ON_ONE_CPU "taskset -c $(awk '{ print $39 }' /proc/self/stat) "

// The period of the row whose only sort key has this text.
static double period_of(const char *options, const char *key, const char *text)
{
	const char *rows = report_rows(until_test_ends(mem_printf("%s --sort %s", options, key)),
				       key, "period");
	const char *row = strstr(rows, until_test_ends(mem_printf("%s=", text)));

	return row ? atof(strchr(row, '=') + 1) : 0;
}

static long long lost(void)
{
	return json_member(json_object_get(hwprof_json("report"), "quality"), "lost");
}

static const char *record_waits(const char *arguments)
{
	need_kernel_samples();
	build_program("waits", "");
	return shell(RECORD "--off-cpu %s", arguments).err;
}

TEST(known_sleeps_have_their_times_and_stacks)
{
	record_waits("./waits naps");
	assert_between(weight_of(folded("--event off-cpu"), "_start;main;long_nap"), 0.54e9,
		       0.66e9);
	assert_between(weight_of(folded("--event off-cpu"), "_start;main;short_nap"), 0.18e9,
		       0.24e9);
}

TEST(waits_are_grouped_by_kind)
{
	record_waits("./waits kinds");
	assert_between(period_of("--event off-cpu", "wait", "lock"), 0.15e9, 0.28e9);
	assert_between(period_of("--event off-cpu", "wait", "network or pipe"), 0.15e9, 0.28e9);
	assert_between(period_of("--event off-cpu", "wait", "child or join"), 0.35e9, 0.5e9);
	assert_between(period_of("--event off-cpu", "wait", "sleep"), 0.78e9, 0.95e9);
}

TEST(a_thread_that_could_run_is_preempted_not_blocked)
{
	build_program("secret", "");
	record_waits(ON_ONE_CPU "sh -c './secret & "
				"./secret; wait'");
	assert_true(period_of("--event off-cpu -c secret", "wait", "preempted") > 0.25e9);
}

TEST(a_wait_that_outlasts_the_recording_counts_up_to_its_end)
{
	record_waits("--duration 0.5 sleep 30");
	assert_between(period_of("--event off-cpu", "wait", "sleep"), 0.3e9, 0.6e9);
}

TEST(thousands_of_switches_a_second_lose_nothing)
{
	assert_lacks(record_waits("--every-wait ./waits trade 1500 500"), "warning");
	assert_int_equal(lost(), 0);
	assert_true(
		json_member(json_array_get(json_object_get(hwprof_json("report --event off-cpu"),
							   "events"),
					   0),
			    "samples") > 3000);
}

TEST(very_many_switches_get_a_warning)
{
	// Across CPUs, each process would wait behind other programs, and switch too seldom. Where
	// the user may, nice also keeps those from taking most of the one CPU. It cannot do that to
	// the recorder's real-time threads, so they get another.
	need_kernel_samples();
	need_two_cpus();
	build_program("waits", "");
	assert_contains(shell("taskset -c 0 " RECORD "--off-cpu --every-wait "
			      "taskset -c 1 nice -n -15 ./waits trade 20000 0")
				.err,
			"slows the program");
}

TEST(a_wait_whose_sample_was_lost_is_not_given_an_earlier_stack)
{
	// On one CPU, as each has a ring of its own to fill.
	record_waits("--every-wait -m 256K " ON_ONE_CPU "sh -c 'kill -STOP "
		     "$PPID; ./waits trade 100 0; ./waits naps; kill -CONT $PPID' & wait $!");
	assert_true(weight_of(folded("--event off-cpu"), "waits;[lost]") > 0.3e9);
	assert_true(weight_of(folded("--event off-cpu"), "trade") < 0.15e9);
}

TEST(a_groups_faults_land_where_they_are_made)
{
	need_perf_events();
	build_program("faults", "");
	struct outcome run = shell(RECORD "-g -e '{cpu-clock,page-faults}:S' ./faults");
	const char *faults = folded("--event page-faults");

	assert_between(weight_of(faults, "") / atof(run.out), 0.97, 1.03);
	assert_between(share_of(faults, "main;touch"), 0.95, 1);
	assert_true(share_of(folded("--event cpu-clock"), "main;compute") > 0.1);
}

TEST(every_hit_of_a_tracepoint_is_a_sample)
{
	need_kernel_samples();
	skip_unless("unshare -m sh -c 'mount -t tracefs none /sys/kernel/tracing && ls "
		    "/sys/kernel/tracing/events/sched'",
		    "tracefs");
	shell("unshare -m sh -c 'mount -t tracefs none /sys/kernel/tracing; " RECORD
	      "-g -e sched:sched_process_exec sh -c \"/bin/true; /bin/true; exit\"'");
	assert_between(weight_of(folded(""), "true"), 2, 2);
}

TEST(a_program_in_step_with_the_rate_has_its_true_shares)
{
	need_perf_events();
	need_two_cpus(); // If the recorder preempted it, that alone would shift its samples.
	build_program("lockstep", "");
	shell("taskset -c 0 " RECORD "-g -e cpu-clock -F 1000 taskset -c 1 ./lockstep 1500");
	assert_between(share_of(folded(""), "first_half"), 0.38, 0.62);
	assert_between(weight_of(folded(""), "") / 1.5e9, 0.9, 1.1);
}

TEST(busy_threads_at_10_khz_are_all_accounted_for)
{
	need_perf_events();
	// The kernel throttles an event that comes near the limit.
	skip_unless("test $(cat /proc/sys/kernel/perf_event_max_sample_rate) -ge 20000",
		    "perf_event_max_sample_rate of 20000 or more");
	build_program("shares", "");
	shell(RECORD "-g -e cpu-clock -F 10000 ./shares 2000");
	assert_between(weight_of(folded(""), "") / 1e5 + lost(), 18000, 22000);
}

TEST(only_the_drain_threads_have_real_time_priority)
{
	need_perf_events();
	need_real_time_priority();

	const char *policies = shell(RECORD "--repeat 2 sh -c 'sleep 0.3; "
					    "cut -d \" \" -f 41 /proc/self/stat; cut -d \" \" -f "
					    "41 /proc/$PPID/task/*/stat | grep -c 1' "
					    "| tr -d '\\n'")
				       .out;

	// For each run: the command's policy, and how many of the recorder's threads are real-time.
	assert_string_equal(policies, "0202");
}

TEST(a_stopped_recorder_loses_samples_but_no_mappings)
{
	need_perf_events();
	build_program("shares", "");
	const char *said =
		shell(RECORD "-g -m 1M -e cpu-clock sh -c 'kill -STOP $PPID; "
			     "for i in $(seq 50); do /bin/true; done; "
			     "./shares 3000 & sleep 1; kill -CONT $PPID; wait' & wait $!")
			.err;

	assert_contains(said, "samples were lost");
	assert_lacks(said, "records of mappings");
	assert_true(weight_of(folded(""), "_start;main;sixty") > 0.5e9);
	assert_between(weight_of(folded(""), "shares") / 1e6 + lost(), 2800, 3400);
}

TEST(a_join_is_told_from_a_lock_with_frame_pointers_too)
{
	record_waits("--call-graph fp ./waits kinds");
	assert_between(period_of("--event off-cpu", "wait", "child or join"), 0.35e9, 0.5e9);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(known_sleeps_have_their_times_and_stacks),
		IN_SCRATCH(waits_are_grouped_by_kind),
		IN_SCRATCH(a_thread_that_could_run_is_preempted_not_blocked),
		IN_SCRATCH(a_wait_that_outlasts_the_recording_counts_up_to_its_end),
		IN_SCRATCH(thousands_of_switches_a_second_lose_nothing),
		IN_SCRATCH(very_many_switches_get_a_warning),
		IN_SCRATCH(a_wait_whose_sample_was_lost_is_not_given_an_earlier_stack),
		IN_SCRATCH(a_groups_faults_land_where_they_are_made),
		IN_SCRATCH(every_hit_of_a_tracepoint_is_a_sample),
		IN_SCRATCH(a_program_in_step_with_the_rate_has_its_true_shares),
		IN_SCRATCH(busy_threads_at_10_khz_are_all_accounted_for),
		IN_SCRATCH(only_the_drain_threads_have_real_time_priority),
		IN_SCRATCH(a_stopped_recorder_loses_samples_but_no_mappings),
		IN_SCRATCH(a_join_is_told_from_a_lock_with_frame_pointers_too),
	};

	return RUN_TESTS(tests, argc, argv);
}
