// Help, wrong usage and exit statuses.
#include <stdio.h>

#include "base/version.h"
#include "tests/support/sketch.h"
#include "tests/support/stacks.h"

static void assert_refused(const char *arguments, int status, const char *message)
{
	struct outcome outcome = try_shell("$HWPROF %s", arguments);

	assert_contains(outcome.err, message);
	assert_string_equal(outcome.out, "");
	assert_int_equal(outcome.status, status);
}

static const char *repeated_options(const char *command)
{
	return shell("$HWPROF %s --help | sed '/^Examples/q' | grep -oE '^  (-., |    )?-[^ ]+' | "
		     "grep -oE -- '-[^ ,]+' | sort | uniq -d",
		     command)
		.out;
}

TEST(every_command_has_help_with_examples_and_no_option_twice)
{
	const char *overview =
		shell("$HWPROF | sed -n '/^Commands/,/^$/s/^  \\([a-z]*\\).*/\\1/p'").out;
	char *names = until_test_ends(mem_strdup(overview));

	assert_contains(names, "report\n");
	for (const char *name = strtok(names, "\n"); name; name = strtok(NULL, "\n")) {
		assert_contains(shell("$HWPROF %s --help", name).out, "Examples:\n  hwprof ");
		assert_string_equal(repeated_options(name), "");
	}
	assert_contains(shell("$HWPROF help report").out, "--sort KEYS");
	assert_contains(shell("$HWPROF --version").out, HWPROF_VERSION);
}

TEST(typos_get_suggestions)
{
	assert_refused("reprot", 2, "did you mean 'report'?");
	assert_refused("report --childern", 2, "did you mean '--children'?");
	assert_refused("report --sort dso,smy", 2, "did you mean 'sym'?");
	assert_refused("info --format jsno", 2, "did you mean 'json'?");
	assert_refused("export --weight bytes", 2, "use period or samples");
	assert_refused("report --max-stack 3", 2, "use --depth");
	assert_refused("archive", 2, "use `hwprof pack`");
}

TEST(bad_values_are_wrong_usage)
{
	assert_refused("report --sort", 2, "needs a value");
	assert_refused("report --sort sym,symbol", 2, "twice");
	assert_refused("report --focus '('", 2, "not a regular expression");
	assert_refused("report --time 3", 2, "span of time");
	assert_refused("report --time 3,2", 2, "does not end after it starts");
	assert_refused("report --cpu 3-1", 2, "list of numbers");
	assert_refused("report --depth 0", 2, "above 0");
	assert_refused("report --callers a --callees b", 2, "only one");
	assert_refused("export -o flame.xyz", 2, "give --format");
}

TEST(what_is_no_trace_is_named)
{
	shell("touch empty; echo 'These are only some words of plain text.' > text");
	assert_refused("report", 1, "hwprof record");
	assert_refused("report empty", 1, "cannot read empty");
	assert_refused("info text", 1, "cannot read text");
	assert_refused("export .", 1, "directory");
}

TEST(import_does_not_replace_its_input)
{
	shell("echo kept > perf.data");
	assert_refused("import -o ./perf.data", 2, "give -o another name");
}

TEST(takes_perfs_habits)
{
	struct sketch sketch = sketch_begin("caller.data");

	sketch_samples(&sketch, "main;leaf", 1234);
	sketch_finish(&sketch);
	assert_contains(shell("$HWPROF report --stdio --no-inline -n -i caller.data").out,
			"1,234  app");
	assert_contains(shell("$HWPROF report -g caller.data").out, "└─ main");
	assert_refused("report caller.data > /dev/full", 1, "cannot write the output");
}

TEST(help_that_cannot_be_written_fails)
{
	assert_refused("report --help > /dev/full", 1, "cannot write the output");
}

TEST(a_refused_stat_leaves_its_output_alone)
{
	shell("echo kept > old");
	assert_refused("stat -m -r 2 -o old true", 2, "one whole run");
	assert_refused("stat -M energy -d -o old true", 2, "system-wide group");
	assert_string_equal(shell("cat old").out, "kept\n");
}

// A sanitizer's allocator reports the failure itself, and needs more than these limits to start.
static void need_plain_allocator(void)
{
	skip_unless("! ldd \"$HWPROF\" | grep -q 'lib[at]san'", "a build without ASan or TSan");
}

TEST(a_report_that_runs_out_of_memory_says_so)
{
	need_plain_allocator();

	struct sketch sketch = sketch_begin("wide.data");
	char name[1024];

	for (int i = 0; i < 40000; i++) { // 40 MB of names.
		snprintf(name, sizeof(name), "f%01000d", i);
		sketch_samples(&sketch, name, 1);
	}
	sketch_finish(&sketch);

	struct outcome outcome = try_shell("ulimit -d 24000; exec $HWPROF report wide.data");

	assert_contains(outcome.err, "hwprof: out of memory");
	assert_int_equal(outcome.status, 125);
}

// Once the recorder has started its last thread, the command takes its memory away, and runs
// programs until it has ended.
static void assert_command_outlives_recorder(const char *sampler)
{
	need_plain_allocator();
	need_program("prlimit");
	shell("echo 'until grep -qx hwprof-worker /proc/$PPID/task/*/comm; do sleep 0.01; done\n"
	      "prlimit --pid $PPID --data=4096; n=0\n"
	      "while kill -0 $PPID 2> /dev/null && [ $((n += 1)) -lt 500 ]; do\n"
	      "  $HWPROF list software > /dev/null || exit\n"
	      "done; [ $n -lt 500 ] && echo survived' > starve");

	const char *out =
		shell("{ $HWPROF record -g --sampler %s sh starve; echo status $?; } 2>&1 | cat",
		      sampler)
			.out;

	assert_contains(out, "hwprof: out of memory");
	assert_contains(out, "status 125");
	assert_contains(out, "survived");
}

TEST(a_command_outlives_a_perf_recorder_that_runs_out_of_memory)
{
	need_perf_events();
	assert_command_outlives_recorder("perf");
}

TEST(a_command_outlives_a_tracer_that_runs_out_of_memory)
{
	need_ptrace();
	assert_command_outlives_recorder("ptrace");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(every_command_has_help_with_examples_and_no_option_twice),
		IN_SCRATCH(typos_get_suggestions),
		IN_SCRATCH(bad_values_are_wrong_usage),
		IN_SCRATCH(what_is_no_trace_is_named),
		IN_SCRATCH(import_does_not_replace_its_input),
		IN_SCRATCH(takes_perfs_habits),
		IN_SCRATCH(help_that_cannot_be_written_fails),
		IN_SCRATCH(a_refused_stat_leaves_its_output_alone),
		IN_SCRATCH(a_report_that_runs_out_of_memory_says_so),
		IN_SCRATCH(a_command_outlives_a_perf_recorder_that_runs_out_of_memory),
		IN_SCRATCH(a_command_outlives_a_tracer_that_runs_out_of_memory),
	};

	return RUN_TESTS(tests, argc, argv);
}
