// `hwprof stat` on the real kernel, with perf as the oracle, and `diff` on what it saves.
#include "tests/support/stacks.h"

#define STAT "\"$HWPROF\" stat "
#define DIFF "\"$HWPROF\" diff "

static void need_perf(void)
{
	skip_unless("perf stat -a true", "perf, with the right to count the whole machine");
}

static void need_whole_machine(void)
{
	need_root();
	need_kernel_samples();
}

static double first_count(const char *tool, const char *arguments)
{
	return strtod(shell("%s stat -x, %s", tool, arguments).err, NULL);
}

// The output with each number as 0 and no rate's prefix, so that only its layout is left.
static const char *shape_of(const char *tool, const char *options)
{
	return shell("%s stat %s -e cpu-clock,page-faults true 2>&1 | "
		     "sed -E 's/ *[0-9]+/0/g; s,[KMG]/sec,/sec,'",
		     tool, options)
		.out;
}

// With -I, perf prints nothing if the command has ended before it first looks.
static const char *shape_of_perf(const char *options)
{
	const char *shape = "";

	for (int tries = 0; tries < 100 && !*shape; tries++)
		shape = shape_of("perf", options);
	return shape;
}

TEST(csv_and_json_have_perfs_layout)
{
	static const char *const options[] = {
		"-x,",
		"-j",
		"-x, -r 2",
		"-j -r 2",
		"-x, -I 9000",
		"-j -I 9000",
		"-x, -a -A",
		"-j -a -A",
		"-x, -a --per-core",
		"-j -a --per-core",
		"-x, -a --per-socket",
		"-j -a --per-socket",
	};

	need_perf();
	skip_unless("perf --version | grep -q ' 6\\.[01]\\b'",
		    "perf 6.0 or 6.1, whose JSON this is");
	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		assert_string_equal(shape_of("\"$HWPROF\"", options[i]), shape_of_perf(options[i]));
}

TEST(page_faults_agree_with_perf)
{
	const char *arguments = "-e page-faults sh -c './touch 5000; ./touch 5000'";

	need_perf();
	build_program("touch", "");
	assert_between(first_count("\"$HWPROF\"", arguments) / first_count("perf", arguments), 0.99,
		       1.01);
}

static double ticks_per_nanosecond(const char *tool)
{
	return strtod(
		shell("%s stat -x, -a -e msr/tsc/ sleep 0.2 2>&1 | awk -F, '{ print $1 / $4 }'",
		      tool)
			.out,
		NULL);
}

TEST(the_time_stamp_counter_agrees_with_perf)
{
	need_perf();
	skip_unless("test -e /sys/bus/event_source/devices/msr/events/tsc", "msr/tsc/");
	assert_between(ticks_per_nanosecond("\"$HWPROF\"") / ticks_per_nanosecond("perf"), 0.98,
		       1.02);
}

TEST(an_unsupported_event_is_explained_and_its_group_still_counts)
{
	need_perf_events();
	const char *said = shell(STAT "-e '{software/config=999/,page-faults}' true").err;

	assert_contains(said, "<not supported>      software/config=999/");
	assert_contains(said, "no such counter");
	assert_lacks(said, "<not counted>");
	assert_contains(said, "page-faults");
}

TEST(the_commands_status_is_passed_on)
{
	need_perf_events();
	assert_int_equal(try_shell(STAT "sh -c 'exit 7'").status, 7);
	assert_int_equal(try_shell(STAT "sh -c 'kill $$'").status, 143);
	assert_int_equal(try_shell(STAT "./absent").status, 127);
	assert_int_equal(try_shell(STAT "-o absent/counts true").status, 125);
	assert_int_equal(try_shell(STAT "-o /dev/full true").status, 125);
	assert_int_equal(try_shell(STAT "-A --per-core true").status, 2);
	assert_contains(try_shell(STAT "-r 3 false").err, "the repeats stopped");
}

static double sum_of_field(const char *arguments, int field)
{
	return strtod(shell(STAT
			    "-x, -o - -e page-faults %s | awk -F, '{ n += $%d } END { print n }'",
			    arguments, field)
			      .out,
		      NULL);
}

// A counter on one CPU stays enabled while its task is on another, which is not multiplexing.
TEST(intervals_and_cpus_add_up_to_the_whole)
{
	need_perf_events();
	const char *script = "for cpu in 0 1; do taskset -c $cpu ./touch 2000; sleep 0.05; done";

	need_two_cpus();
	build_program("touch", "");
	write_whole("script", (struct bytes){ (const uint8_t *)script, strlen(script) });
	double whole = sum_of_field("sh script", 1);

	assert_between(sum_of_field("-I 20 sh script", 2) / whole, 0.97, 1.03);
	assert_between(sum_of_field("-A sh script", 2) / whole, 0.97, 1.03);
	assert_between(sum_of_field("--per-socket sh script", 3) / whole, 0.97, 1.03);
}

TEST(a_delay_leaves_out_the_start)
{
	need_perf_events();
	assert_contains(shell(STAT "-D 60000 -e page-faults true").err, "<not counted>");
}

TEST(a_threads_name_cannot_add_a_field)
{
	need_perf_events();
	const char *said = shell("cp $(command -v sleep) =a,b; ./=a,b 30 & "
				 "until grep -q = /proc/$!/comm; do sleep 0.01; done; " STAT
				 "-x, --per-thread -e page-faults -p $! --duration 0.05; kill $!")
				   .err;

	assert_contains(said, "'=a_b-");
}

// Each socket, and the number of its counters.
static const char *counters_of(const char *target)
{
	return shell("sleep 30 & " STAT "-x, -o - --per-socket -e page-faults %s --duration 0.01 | "
		     "cut -d, -f1,2; kill $!",
		     target)
		.out;
}

TEST(a_thread_that_is_named_twice_is_counted_once)
{
	need_perf_events();
	assert_contains(counters_of("-p $!"), "S");
	assert_string_equal(counters_of("-p $!,$! -t $!"), counters_of("-p $!"));
}

// The count is still going on if it prints more intervals after the signal.
TEST(a_hangup_is_ignored_under_nohup)
{
	need_perf_events();
	shell("sleep 60 & target=$!; touch counts; "
	      "nohup " STAT "-x, -I 10 -e page-faults -o counts -p $target >/dev/null 2>&1 & "
	      "await() { until test $(wc -l <counts) -ge $1 || ! kill -0 $!; do sleep 0.01; done; "
	      "}; "
	      "await 1; kill -HUP $!; wanted=$(($(wc -l <counts) + 5)); await $wanted; "
	      "kill $target; wait $! && test $(wc -l <counts) -ge $wanted");
}

TEST(without_a_command_the_machine_is_counted_until_interrupted)
{
	need_whole_machine();
	const char *said = shell(STAT "-I 10 -o counts & until test -s counts || ! kill -0 $!; do "
				      "sleep 0.01; done; "
				      "kill $!; wait $! && cat counts")
				   .out;

	assert_contains(said, "cpu-clock");
	assert_contains(shell(STAT "--duration 0.01").err, "'system wide'");
}

// A made-up PMU for a socket, which is the kernel's software PMU under another name.
TEST(a_sockets_event_is_opened_only_on_its_own_cpu)
{
	need_whole_machine();
	shell("d=sys/bus/event_source/devices/socket; mkdir -p $d/events $d/format "
	      "sys/devices/system/cpu; "
	      "cp /sys/devices/system/cpu/online sys/devices/system/cpu; "
	      "echo 1 > $d/type; echo 0 > $d/cpumask; echo config:0-7 > $d/format/event; "
	      "echo event=0 > $d/events/time");
	for (int is_whole = 0; is_whole <= 1; is_whole++) {
		const char *lines =
			shell("HWPROF_SYSROOT=. " STAT "%s -A -x, -o - -e socket/time/ true | "
			      "cut -d, -f1,4",
			      is_whole ? "-a" : "")
				.out;

		assert_string_equal(lines, "CPU0,socket/time/\n");
	}
}

TEST(an_ordinary_user_gets_no_false_zero)
{
	need_perf_events();
	need_root_and_paranoid(2);
	const char *said = shell("cp \"$HWPROF\" . && setpriv --reuid=65534 --regid=65534 "
				 "--clear-groups ./hwprof stat true")
				   .err;

	assert_contains(said, "page-faults:u");
	assert_contains(said, "<not supported>      context-switches");
	assert_contains(said, "perf_event_paranoid=1");
}

TEST(an_added_u_joins_the_modifiers_that_were_typed)
{
	need_perf_events();
	need_root_and_paranoid(2);
	const char *names =
		shell("cp \"$HWPROF\" . && setpriv --reuid=65534 --regid=65534 "
		      "--clear-groups ./hwprof stat -x, -o - "
		      "-e faults:H,software/config=2/H,software/config=2/ true | cut -d, -f3")
			.out;

	assert_string_equal(names, "faults:Hu\nsoftware/config=2/Hu\nsoftware/config=2/u\n");
}

TEST(a_gauges_source_may_be_in_capitals)
{
	shell("printf '%%s\\n' 'needs nothing' 'gauge n = Topology:CPUs' "
	      "'metric one \"One\" = n / n' > own");
	assert_contains(shell(STAT "-a -x, -M ./own true").err, "all,all,own.one,1.000000");
}

TEST(a_metric_without_its_count_is_unknown)
{
	need_perf_events();
	shell("printf '%%s\\n' 'summary A test' 'event a = page-faults' "
	      "'event b = software/config=999/' 'metric one \"One\" = a / a' "
	      "'metric lost \"Lost\" = a / b' > own");
	const char *said = shell(STAT "-M ./own true").err;

	assert_contains(said, "1.00      One");
	assert_contains(said, "<unknown>      Lost");
	assert_contains(shell(STAT "-x, -M ./own true").err, ",,,,,1.00,own.one\n,,,,,,own.lost\n");
}

static void save_both(int runs)
{
	build_program("touch", "");
	shell(STAT "-r %d -M os --save a ./touch 1000", runs);
	shell(STAT "-r %d -M os --save b ./touch 2000", runs);
}

TEST(saved_repeats_get_verdicts_and_can_fail_a_diff)
{
	need_perf_events();
	save_both(4);
	assert_contains(shell(DIFF "a b").out, "slower  page-faults");
	assert_contains(shell(DIFF "b a").out, "faster  page-faults");
	assert_contains(shell(DIFF "--format csv a b").out, "os.fault_rate,metric,/s,");
	assert_contains(shell(DIFF "--format json a b").out, "\"kind\": \"count\"");
	assert_int_equal(try_shell(DIFF "--fail-above 50 a b").status, 3);
	assert_int_equal(try_shell(DIFF "--fail-above 150 --event page-faults a b").status, 0);
	assert_int_equal(try_shell(DIFF "--fail-above 0 a a").status, 0);
	assert_int_equal(try_shell(DIFF "--fail-above 0 --event os.fault_rate a b").status, 1);
	assert_contains(try_shell(DIFF "--event page-fault a b").err, "did you mean 'page-faults'");
}

TEST(single_runs_get_no_verdict)
{
	need_perf_events();
	save_both(1);
	assert_contains(shell(DIFF "a b").out, "unconfirmed  page-faults");
	assert_int_equal(try_shell(DIFF "--fail-above 1 a b").status, 1);
}

TEST(a_count_that_one_side_lacks_is_unknown)
{
	need_perf_events();
	shell(STAT "-e page-faults --save a true && " STAT "-e minor-faults --save b true");
	const char *table = shell(DIFF "a b").out;

	assert_contains(table, "unknown  page-faults");
	assert_contains(table, "unknown  minor-faults");
}

TEST(other_commands_know_saved_counts)
{
	need_perf_events();
	shell(STAT "-e page-faults --save a true && \"$HWPROF\" pack a -o packed");
	assert_string_equal(shell("stat -c %%a a").out, "600\n");
	assert_contains(shell("\"$HWPROF\" info packed").out, "page-faults");
	assert_contains(try_shell("\"$HWPROF\" report a").err, "hwprof diff");
	assert_contains(try_shell("\"$HWPROF\" record -q true; " DIFF "a hwprof.data").err,
			"cannot be compared");
	shell("cp a before; " STAT "--save a ./absent; cmp a before");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(csv_and_json_have_perfs_layout),
		IN_SCRATCH(page_faults_agree_with_perf),
		IN_SCRATCH(the_time_stamp_counter_agrees_with_perf),
		IN_SCRATCH(an_unsupported_event_is_explained_and_its_group_still_counts),
		IN_SCRATCH(the_commands_status_is_passed_on),
		IN_SCRATCH(intervals_and_cpus_add_up_to_the_whole),
		IN_SCRATCH(a_delay_leaves_out_the_start),
		IN_SCRATCH(a_threads_name_cannot_add_a_field),
		IN_SCRATCH(a_thread_that_is_named_twice_is_counted_once),
		IN_SCRATCH(a_hangup_is_ignored_under_nohup),
		IN_SCRATCH(without_a_command_the_machine_is_counted_until_interrupted),
		IN_SCRATCH(a_sockets_event_is_opened_only_on_its_own_cpu),
		IN_SCRATCH(an_ordinary_user_gets_no_false_zero),
		IN_SCRATCH(an_added_u_joins_the_modifiers_that_were_typed),
		IN_SCRATCH(a_gauges_source_may_be_in_capitals),
		IN_SCRATCH(a_metric_without_its_count_is_unknown),
		IN_SCRATCH(saved_repeats_get_verdicts_and_can_fail_a_diff),
		IN_SCRATCH(single_runs_get_no_verdict),
		IN_SCRATCH(a_count_that_one_side_lacks_is_unknown),
		IN_SCRATCH(other_commands_know_saved_counts),
	};

	return RUN_TESTS(tests, argc, argv);
}
