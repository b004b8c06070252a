// `hwprof compare`, and the gate and the pairing that `diff` shares with it.
#include "tests/support/needs.h"
#include "tests/support/sketch.h"
#include "tests/support/stacks.h"

#define COMPARE_TWO "\"$HWPROF\" compare "
#define DIFF "\"$HWPROF\" diff "

// Each takes 80 ms of CPU time, and the new one 40 ms more in `parse`.
static void build_both(void)
{
	need_perf_events();
	build_program("phases", "");
	shell("mkdir old new && mv phases old/app");
	build_program("phases", "-DPARSE_MS=20");
	shell("mv phases new/app");
}

static const char *text_in(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key)) ?: "(none)";
}

static double real_in(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

static json_t *first_in(const json_t *object, const char *key)
{
	return json_array_get(json_object_get(object, key), 0);
}

TEST(the_change_its_function_and_its_callers_are_named)
{
	build_both();
	json_t *answer = hwprof_json("compare --runs 8 --save kept old/app new/app");
	json_t *total = json_object_get(answer, "total");
	double margin = real_in(total, "high") - real_in(total, "change");

	assert_string_equal(text_in(total, "verdict"), "slower");
	assert_between(real_in(total, "change"), 35e6, 45e6);
	assert_true(json_is_true(json_object_get(answer, "paired")));
	assert_string_equal(text_in(first_in(answer, "rows"), "sym"), "parse");
	assert_string_equal(text_in(first_in(answer, "rows"), "verdict"), "slower");
	assert_string_equal(text_in(first_in(answer, "callers"), "through"), "compile < main");
	assert_string_equal(text_in(first_in(answer, "measures"), "name"), "peak-memory");

	// `diff` comes to the same interval from the files.
	total = json_object_get(hwprof_json("diff kept/before-*.data --vs kept/after-*.data"),
				"total");
	assert_between(real_in(total, "high") - real_in(total, "change"), margin - 1, margin + 1);
	assert_lacks(shell(DIFF "kept/before-*.data --vs kept/after-*.data").err, "command line");
	assert_contains(try_shell(COMPARE_TWO "--save kept true true").err, "already holds");
}

TEST(a_gate_fails_passes_or_stays_undecided)
{
	build_both();
	struct outcome failed = try_shell(COMPARE_TWO "--fail-above 10%% old/app new/app");

	assert_int_equal(failed.status, 3);
	assert_contains(failed.out, "% slower: CPU time went from");
	assert_contains(failed.err, "gate failed");
	assert_lacks(failed.err, "wait"); // Though each had only half of a CPU.
	assert_contains(shell(COMPARE_TWO "--fail-above 10 new/app old/app").err, "gate passed");
	assert_int_equal(try_shell(COMPARE_TWO "--runs 2 --fail-above 500 old/app new/app").status,
			 4);
}

TEST(the_two_share_a_cpu_at_the_same_time_unless_serial)
{
	need_perf_events();
	shell("echo 'echo start $1 $(nproc) >> log; sleep ${2:-0.3}; echo end >> log' > job");
	// The sleep must be far longer than other programs could have kept it from the CPU.
	assert_contains(
		shell(COMPARE_TWO "--runs 1 --prepare ': > log' 'sh job a 1.5' 'sh job b 1.5'").err,
		"--serial --event elapsed");
	assert_string_equal(shell("sed 's/ [ab]//' log").out, "start 1\nstart 1\nend\nend\n");
	shell(COMPARE_TWO "--serial --runs 1 --prepare 'echo ready >> log' 'sh job a' 'sh job b'");
	assert_string_equal(shell("tail -6 log | cut -d' ' -f1").out,
			    "ready\nstart\nend\nready\nstart\nend\n");
}

TEST(wall_time_is_compared_one_after_the_other)
{
	need_perf_events();
	json_t *total = json_object_get(
		hwprof_json("compare --runs 4 --event elapsed 'sleep 0' 'sleep 0.3'"), "total");

	assert_between(real_in(total, "change"), 0.25e9, 0.35e9);
}

TEST(peak_memory_is_the_commands_own)
{
	need_perf_events();
	json_t *memory =
		first_in(hwprof_json("compare --runs 4 'dd if=/dev/zero of=/dev/null count=1 "
				     "bs=100M' 'dd if=/dev/zero of=/dev/null count=1 bs=140M'"),
			 "measures");

	assert_between(real_in(memory, "change") / (1 << 20), 39, 41);
	assert_string_equal(text_in(memory, "verdict"), "higher");
}

TEST(a_command_that_fails_stops_it_with_its_own_output)
{
	need_perf_events();
	struct outcome failed =
		try_shell(COMPARE_TWO "true \"sh -c 'echo out; echo err >&2; exit 7'\"");

	assert_int_equal(failed.status, 1);
	assert_contains(failed.err, "out\nerr\n");
	assert_contains(failed.err, "failed with status 7");
	assert_contains(try_shell(COMPARE_TWO "./absent true").err, "./absent");
	assert_contains(try_shell(COMPARE_TWO "--prepare 'exit 5' true true").err, "status 5");
	assert_lacks(shell(COMPARE_TWO "--runs 1 'echo hidden' 'X=1 printenv X'").out, "hidden");

	shell("echo 'mkdir lock && sleep 0.3 && rmdir lock' > job");
	assert_contains(try_shell(COMPARE_TWO "'sh job' 'sh job'").err, "but not alone");
}

TEST(wrong_usage_runs_nothing)
{
	assert_int_equal(try_shell(COMPARE_TWO "'touch ran'").status, 2);
	assert_int_equal(try_shell(COMPARE_TWO "'touch ran' ''").status, 2);
	assert_int_equal(try_shell(COMPARE_TWO "--sort nothing 'touch ran' true").status, 2);
	assert_contains(try_shell(COMPARE_TWO "'touch ran' 'a | b'").err, "sh -c");
	assert_contains(try_shell(COMPARE_TWO "'touch ran' 'a \"b'").err, "quotes");
	assert_int_equal(try_shell(COMPARE_TWO "-o absent/p.html 'touch ran' true").status, 1);
	shell("test ! -e ran");
}

TEST(ctrl_c_and_the_time_limit_end_the_commands)
{
	need_perf_events();
	// After the warm-up and three pairs, it interrupts hwprof and then hangs.
	shell("mkdir tmp; echo 'echo >> runs; test $(wc -l < runs) -lt 5 || "
	      "{ kill -INT $(cat pid); exec sleep 100; }' > job");

	struct outcome cut =
		shell("TMPDIR=tmp sh -c 'echo $$ > pid; exec " COMPARE_TWO "\"sh job\" true'");

	assert_contains(cut.out, "in 3 runs a side");
	assert_contains(cut.err, "interrupted after 3 pairs");
	shell("rmdir tmp");
	assert_contains(try_shell(COMPARE_TWO "--max-time 200ms 'sleep 100' true").err,
			"no pair of runs ended within 200 ms");
}

TEST(the_ptrace_sampler_gives_a_verdict_too)
{
	need_ptrace();
	build_both();
	assert_contains(shell(COMPARE_TWO "--sampler ptrace --runs 8 old/app new/app").out,
			"% slower");
}

// The second program's extra time is all in the kernel, which such a user may not sample.
TEST(time_that_cannot_be_sampled_still_fails_a_gate)
{
	need_perf_events();
	skip_unless("test $(id -u) = 0 && test $(cat /proc/sys/kernel/perf_event_paranoid) = 2",
		    "root, and perf_event_paranoid at 2");
	shell("cp \"$HWPROF\" hwprof");

	struct outcome told = try_shell(
		"setpriv --reuid=65534 --regid=65534 --clear-groups ./hwprof compare --runs 6 "
		"--fail-above 10 'dd if=/dev/urandom of=/dev/null bs=1M count=10' "
		"'dd if=/dev/urandom of=/dev/null bs=1M count=30'");

	assert_int_equal(told.status, 3);
	assert_contains(told.out, "The total is the kernel's account");
}

static void sketch_run(const char *path, const char *stack, unsigned count)
{
	struct sketch sketch = sketch_begin(path);

	sketch_samples(&sketch, stack, count);
	sketch_finish(&sketch);
}

TEST(no_interval_in_percent_goes_below_all_of_the_cost)
{
	sketch_run("few", "main", 1);
	sketch_run("many", "main", 1000);

	struct outcome open =
		shell(DIFF "--format markdown --fail-above 3 few few many --vs few many few");

	assert_contains(open.out, "**No change found (-100% to +");
	assert_contains(open.err, "changed by -100.0% to +");
	assert_contains(shell(DIFF "--format markdown many many many --vs few few few").out,
			"% to 100% faster**");
}

TEST(an_undecided_diff_says_how_many_runs_would_decide)
{
	sketch_run("a", "main", 1000);
	sketch_run("b", "main", 1100);
	sketch_run("empty", "main", 0);

	struct outcome open = shell(DIFF "--fail-above 3 a b a --vs b a a");

	assert_contains(open.err, "warning: gate undecided: the total changed by -");
	assert_contains(open.err, "runs a side, taken in turns");
	assert_int_equal(try_shell(DIFF "--strict --fail-above 3 a b a --vs b a a").status, 4);
	assert_int_equal(try_shell(DIFF "--strict --fail-above 3 a b").status, 4);
	assert_string_equal(text_in(hwprof_json("diff --fail-above 3 a a a --vs a a a"), "gate"),
			    "pass");
	assert_string_equal(
		text_in(hwprof_json("diff --fail-above 3 empty empty empty --vs empty empty empty"),
			"gate"),
		"undecided");
}

TEST(names_stay_text_in_markdown)
{
	sketch_run("a", "main;a|b`<i>@c", 1000);
	sketch_run("b", "main;a|b`<i>@c", 1500);

	struct outcome told = try_shell(DIFF "--format markdown --fail-above 3 a a a --vs b b b");

	assert_contains(told.out, "**50.0% ±");
	assert_contains(told.out, "| slower | `app` | `` a\\|b`<i>@c `` |\n");
	assert_contains(told.out, "**Gate** failed: regression: `` a|b`<i>@c `` is slower");
	assert_int_equal(try_shell("\"$HWPROF\" report --format markdown a").status, 2);
}

TEST(a_page_of_command_lines_has_no_arguments_unless_asked)
{
	build_both();
	shell("\"$HWPROF\" record -q -o a old/app hunter2 && " DIFF "--sort cmdline -o p.html a a");
	assert_lacks((const char *)read_whole("p.html").data, "hunter2");
	shell(DIFF "--sort cmdline --with-args -o p.html a a");
	assert_contains((const char *)read_whole("p.html").data, "hunter2");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(the_change_its_function_and_its_callers_are_named),
		IN_SCRATCH(a_gate_fails_passes_or_stays_undecided),
		IN_SCRATCH(the_two_share_a_cpu_at_the_same_time_unless_serial),
		IN_SCRATCH(wall_time_is_compared_one_after_the_other),
		IN_SCRATCH(peak_memory_is_the_commands_own),
		IN_SCRATCH(a_command_that_fails_stops_it_with_its_own_output),
		IN_SCRATCH(wrong_usage_runs_nothing),
		IN_SCRATCH(ctrl_c_and_the_time_limit_end_the_commands),
		IN_SCRATCH(the_ptrace_sampler_gives_a_verdict_too),
		IN_SCRATCH(time_that_cannot_be_sampled_still_fails_a_gate),
		IN_SCRATCH(no_interval_in_percent_goes_below_all_of_the_cost),
		IN_SCRATCH(an_undecided_diff_says_how_many_runs_would_decide),
		IN_SCRATCH(names_stay_text_in_markdown),
		IN_SCRATCH(a_page_of_command_lines_has_no_arguments_unless_asked),
	};

	return RUN_TESTS(tests, argc, argv);
}
