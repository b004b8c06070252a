// libhwprof and `stat -m`, with programs whose page faults are known.
#include <stdlib.h>

#include "markers/shared_region.h"
#include "tests/support/stacks.h"

#define BUILT "\"${HWPROF%%/*}\""
#define PACKAGE(name) \
	"$(PKG_CONFIG_PATH=\"${HWPROF%/*}/lib/pkgconfig\" pkg-config --cflags --libs " name ")"
#define STAT "\"$HWPROF\" stat -m -e page-faults "

// A marker's first use of its own memory can fall within a region.
enum {
	SLACK = 10
};

static void build_marked(void)
{
	need_perf_events();
	need_program("pkg-config");
	build_program("marked", PACKAGE("hwprof"));
}

static const char *count_scene(const char *scene)
{
	build_marked();
	return shell(STAT "-x, ./marked %s", scene).err;
}

// From the row "REGION,VALUE,UNIT,EVENT,…".
static double value_of(const char *rows, const char *region, const char *event)
{
	char *start = until_test_ends(mem_printf("%s,", region));
	char *rest = until_test_ends(mem_strdup(rows));

	for (char *row; (row = strsep(&rest, "\n"));) {
		if (strstr(row, start) == row && strstr(row, event))
			return strtod(row + strlen(start), NULL);
	}
	fail_msg("no %s for %s in:\n%s", event, region, rows);
	return 0;
}

static void assert_region(const char *rows, const char *region, int calls, int faults)
{
	assert_int_equal(value_of(rows, region, ",calls,"), calls);
	assert_between(value_of(rows, region, ",page-faults"), faults, faults + SLACK);
}

TEST(two_regions_are_separated)
{
	const char *rows = count_scene("two");

	assert_region(rows, "few", 2, 1000);
	assert_region(rows, "many", 2, 3000);
	assert_region(rows, "empty", 1, 0);
}

TEST(regions_nest_and_recurse)
{
	const char *rows = count_scene("nested");

	assert_region(rows, "inner", 1, 1000);
	assert_region(rows, "outer", 1, 2000);
}

TEST(threads_are_counted_separately)
{
	const char *rows = count_scene("threads");

	assert_between(value_of(rows, "work", ",page-faults"), 4000, 4100);
	assert_between(value_of(rows, "waiting", ",page-faults"), 0, 200);
	assert_string_equal(shell(STAT "--per-thread -x, ./marked threads 2>&1 | "
				       "grep -c '^work:marked-[0-9]*,10[0-9],,page-faults'")
				    .out,
			    "40\n");
}

TEST(a_forked_child_counts_for_itself)
{
	assert_region(count_scene("forks"), "both", 3, 4000);
}

TEST(many_names_stay_apart)
{
	const char *rows = count_scene("names");

	assert_region(rows, "r0", 2, 2);
	assert_region(rows, "r299", 2, 2);
}

TEST(misuse_is_reported_and_a_kill_loses_nothing)
{
	build_marked();
	struct outcome run = try_shell(STAT "-x, ./marked misuse");

	assert_int_equal(run.status, 137);
	assert_region(run.err, "finished", 1, 1000);
	assert_contains(run.err, "'unfinished' was left open in 1 thread");
	assert_contains(run.err, "unfinished,<not counted>,,page-faults");
	assert_contains(run.err, "was stopped 1 time without a start");
	assert_contains(run.err, "ignored 2 markers: a name must have");
	assert_lacks(run.err, "\033");
}

TEST(reused_descriptors_are_left_alone)
{
	build_marked();
	struct outcome run = shell(STAT "-x, ./marked closes");

	assert_string_equal(run.out, "offset=0\n");
	assert_contains(run.err, "robbed,<not counted>,,page-faults");
	assert_contains(run.err, "the program closed");
}

TEST(a_launcher_may_close_the_descriptor)
{
	need_program("bash");
	build_marked();
	assert_region(shell(STAT "-x, bash -c 'eval \"exec ${HWPROF_MARKERS%%%%,*}</dev/null\"; "
				 "./marked two'")
			      .err,
		      "few", 2, 1000);
}

TEST(a_setgid_program_counts_nothing)
{
	skip_unless("cp \"$(command -v id)\" id && chgrp 65534 id && chmod g+s id && "
		    "test $(./id -g) != $(id -g)",
		    "the right to make a setgid program");
	build_marked();
	assert_contains(shell("chgrp 65534 marked && chmod g+s marked && " STAT "./marked two").out,
			"active=0");
}

TEST(another_version_is_refused)
{
	build_marked();
	struct outcome run = shell(STAT "sh -c 'printf x | dd bs=1 seek=%zu conv=notrunc "
					"of=/dev/fd/${HWPROF_MARKERS%%%%,*}; ./marked two'",
				   offsetof(struct shared_region, version));

	assert_contains(run.out, "active=0");
	assert_contains(run.err, "does not match this hwprof");
}

TEST(multiplexed_counts_are_scaled_or_withheld)
{
	struct shared_region_count shared = { .value = 96010077,
					      .enabled = 10000,
					      .running = 6000 };
	struct shared_region_count starved = { .enabled = 10000 };
	struct shared_region_event plain = { 0 }, hybrid = { .is_unscalable = true };

	assert_int_equal(shared_region_estimate(&plain, &shared), 160016795);
	assert_true(isnan(shared_region_estimate(&plain, &starved)));
	assert_true(isnan(shared_region_estimate(&hybrid, &shared)));
}

TEST(without_hwprof_nothing_happens)
{
	build_marked();
	struct outcome run = shell("./marked two && HWPROF_MARKERS=1,1,1 ./marked two");

	assert_string_equal(run.out, "active=0 errno kept=1\nactive=0 errno kept=1\n");
	assert_string_equal(run.err, "");
}

TEST(the_library_needs_only_libc)
{
	need_program("readelf");
	assert_string_equal(shell("readelf -d " BUILT "/lib/libhwprof.so | "
				  "grep -E 'NEEDED|SONAME' | grep -o 'lib[a-z]*\\.so[.0-9]*'")
				    .out,
			    "libc.so.6\nlibhwprof.so.1\n");
}

TEST(tables_and_json_show_regions_and_metrics)
{
	build_marked();
	struct outcome run = shell("\"$HWPROF\" stat -m -M os ./marked two");

	assert_string_equal(run.out, "active=1 errno kept=1\n");
	assert_contains(run.err, "Region 'many': 2 calls in 1 thread");
	assert_contains(run.err, "10 markers took");

	const char *rows = shell("\"$HWPROF\" stat -m -M os -x, ./marked two 2>&1 | tr -s ,").out;
	double rate = value_of(rows, "many", ",page-faults") * 1e3 /
		      value_of(rows, "many", ",task-clock");

	assert_between(value_of(rows, "many", "os.fault_rate"), rate * 0.98, rate * 1.02);
	assert_contains(shell(STAT "-j ./marked two").err,
			"{\"region\" : \"many\", \"counter-value\" : \"30");
}

TEST(what_cannot_work_says_why)
{
	need_perf_events();
	assert_contains(shell(STAT "true").err, "no program loaded libhwprof");
	assert_contains(try_shell(STAT "-a true").err, "-m");
	assert_int_not_equal(try_shell(STAT "-r 2 true").status, 0);
}

TEST(likwid_macros_work)
{
	need_perf_events();
	need_program("pkg-config");
	build_program("marked_likwid", "-Wall -Werror " PACKAGE("hwprof-likwid"));
	struct outcome run = shell(STAT "-x, ./marked_likwid");

	assert_region(run.err, "fill", 2, 2000);
	assert_string_equal(run.out, "events=1 calls=2 timed=1 hundreds=20\n");

	build_program("marked_likwid", "-I\"${HWPROF%/*}/include/hwprof-likwid\"");
	assert_contains(shell("./marked_likwid").out, "calls=0");
}

TEST(java_regions_are_separated)
{
	need_perf_events();
	skip_unless("test -f \"${HWPROF%/*}/lib/hwprof.jar\" && command -v javac", "a JDK");
	shell("javac -d . -cp " BUILT "/lib/hwprof.jar \"$TESTS/programs/Marked.java\" "
	      "\"$TESTS/../examples/TlbWalk.java\"");
	struct outcome run = shell(STAT "-x, java -Xint -cp .:" BUILT "/lib/hwprof.jar Marked");

	assert_string_equal(run.out, "active=true\n");
	assert_region(run.err, "few", 1, 300);
	assert_region(run.err, "many", 1, 900);
	assert_string_equal(shell("java -cp .:" BUILT "/lib/hwprof.jar Marked").out,
			    "active=false\n");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(two_regions_are_separated),
		IN_SCRATCH(regions_nest_and_recurse),
		IN_SCRATCH(threads_are_counted_separately),
		IN_SCRATCH(a_forked_child_counts_for_itself),
		IN_SCRATCH(many_names_stay_apart),
		IN_SCRATCH(misuse_is_reported_and_a_kill_loses_nothing),
		IN_SCRATCH(reused_descriptors_are_left_alone),
		IN_SCRATCH(a_launcher_may_close_the_descriptor),
		IN_SCRATCH(a_setgid_program_counts_nothing),
		IN_SCRATCH(another_version_is_refused),
		IN_SCRATCH(multiplexed_counts_are_scaled_or_withheld),
		IN_SCRATCH(without_hwprof_nothing_happens),
		IN_SCRATCH(the_library_needs_only_libc),
		IN_SCRATCH(tables_and_json_show_regions_and_metrics),
		IN_SCRATCH(what_cannot_work_says_why),
		IN_SCRATCH(likwid_macros_work),
		IN_SCRATCH(java_regions_are_separated),
	};

	return RUN_TESTS(tests, argc, argv);
}
