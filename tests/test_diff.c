// `hwprof diff`, on real rebuilds and on traces whose costs are exact.
#include "tests/support/sketch.h"
#include "tests/support/stacks.h"

#define DIFF "\"$HWPROF\" diff "
#define RECORD "\"$HWPROF\" record -q -g -e cpu-clock -F 2999 "

// The rows that are not noise, as "sym=verdict sym=verdict", the total first.
static const char *verdicts(const char *arguments)
{
	json_t *answer = hwprof_json(until_test_ends(mem_printf("diff %s", arguments)));
	const char *text =
		json_string_value(json_object_get(json_object_get(answer, "total"), "verdict"));
	json_t *rows = json_object_get(answer, "rows");

	for (size_t i = 0; i < json_array_size(rows); i++) {
		const char *name =
			json_string_value(json_object_get(json_array_get(rows, i), "sym"));
		const char *verdict =
			json_string_value(json_object_get(json_array_get(rows, i), "verdict"));

		if (strcmp(verdict, "noise") != 0)
			text = until_test_ends(mem_printf("%s %s=%s", text, name, verdict));
	}
	return until_test_ends(mem_strdup(text));
}

static void record_phases(const char *flags, const char *options)
{
	need_perf_events();
	build_program("phases", flags);
	shell(RECORD "%s ./phases", options);
}

TEST(a_rebuild_in_place_gives_a_verdict_on_what_changed)
{
	record_phases("", "--repeat 5");
	record_phases("-DPARSE_MS=20", "--repeat 5");
	assert_string_equal(verdicts(""), "slower parse=slower");
	assert_string_equal(verdicts("hwprof.data hwprof.data.old"), "faster parse=faster");
	assert_contains(verdicts("--children"), "compile=slower");
	assert_contains(shell(DIFF).out, "CPUs used");
	assert_contains(shell(DIFF "--format csv").out,
			"dso,sym,before,after,change,low,high,verdict\r\n[total],");

	struct outcome gate = try_shell(DIFF "--fail-above 10");

	assert_int_equal(gate.status, 3);
	assert_contains(gate.err, "parse is slower by");
	shell(DIFF "--fail-above 80");
	shell(DIFF "--fail-above 0 hwprof.data hwprof.data.old");
}

TEST(a_renamed_binary_and_another_rate_change_nothing)
{
	record_phases("", "--repeat 3 -F 997");
	shell("mkdir new && cc -O1 -o new/other \"$TESTS/programs/phases.c\" && " RECORD
	      "--repeat 3 new/other");
	assert_string_equal(verdicts("--sort comm,dso,sym"), "noise");

	struct outcome told = shell(DIFF);

	assert_contains(told.err, "comparing phases with other");
	assert_contains(told.err, "differ in command line");
}

TEST(a_busier_machine_is_named_as_a_possible_cause)
{
	for (unsigned neighbours = 0; neighbours < 2; neighbours++) {
		struct sketch sketch = sketch_begin(neighbours ? "busy" : "quiet");

		sketch.busy_neighbours = neighbours;
		sketch_samples(&sketch, "main", 2000);
		sketch_finish(&sketch);
	}
	assert_contains(shell(DIFF "quiet busy").err, "kept 0.0 CPUs busy before and 1.0 after");
	assert_lacks(shell(DIFF "busy busy").err, "other programs");
}

TEST(a_function_that_is_now_inlined_has_not_changed)
{
	record_phases("-g", "--repeat 4");
	record_phases("-g -DPLAN=INLINE", "--repeat 4");
	assert_contains(verdicts(""), "plan=faster");
	assert_string_equal(verdicts("--inline"), "noise");
	assert_string_equal(verdicts("--children"), "noise");
}

TEST(stripped_code_is_compared_by_object_once_it_has_changed)
{
	record_phases("-s", "--repeat 3 -o a");
	shell(RECORD "-o same ./phases");
	record_phases("-s -O1", "--repeat 3 -o b");
	assert_string_equal(verdicts("a b"), "noise");
	assert_lacks(shell(DIFF "a b").out, "phases+0x");
	assert_contains(shell(DIFF "a b").out, "[no symbol]");
	assert_contains(shell(DIFF "a same").out, "phases+0x");
}

TEST(a_failing_run_stops_the_repeats_and_is_left_out)
{
	need_perf_events();
	build_program("phases", "");
	shell("echo 'echo >> runs; test $(wc -l < runs) != 8 && ./phases' > flaky");
	shell(RECORD "--repeat 4 sh flaky");

	struct outcome stopped = try_shell(RECORD "--repeat 9 sh flaky");

	assert_int_equal(stopped.status, 1);
	assert_contains(stopped.err, "run 4 of 9 ended with status 1");
	assert_contains(shell(DIFF).err,
			"run 4 of hwprof.data is left out: it failed with status 1");
	assert_string_equal(verdicts(""), "noise");

	try_shell(RECORD "sh -c 'kill -SEGV $$'");
	assert_contains(try_shell(DIFF).err, "no run from after the change can be compared");
}

TEST(wall_time_has_a_total_and_no_rows)
{
	need_perf_events();
	shell(RECORD "--repeat 4 sleep 0.01; " RECORD "--repeat 4 sleep 0.4");
	assert_string_equal(verdicts("--event elapsed"), "slower");
	assert_int_equal(try_shell(DIFF "--event elapsed --fail-above 50").status, 3);
}

TEST(recordings_with_no_event_in_common_are_refused)
{
	need_perf_events();
	shell(RECORD "true; \"$HWPROF\" record -e page-faults true");

	struct outcome refusal = try_shell(DIFF);

	assert_int_equal(refusal.status, 1);
	assert_contains(refusal.err, "no event in common (cpu-clock before, page-faults after)");
}

// One run in which each of two stacks has an exact number of samples.
static void sketch_run(const char *path, const char *first, unsigned first_count,
		       const char *second, unsigned second_count)
{
	struct sketch sketch = sketch_begin(path);

	sketch_samples(&sketch, first, first_count);
	sketch_samples(&sketch, second, second_count);
	sketch_finish(&sketch);
}

TEST(runs_without_samples_have_no_rows)
{
	sketch_run("a", "main;kept", 0, "main;gone", 0);
	assert_string_equal(verdicts("a a"), "noise");
}

TEST(one_run_a_side_confirms_nothing_and_fails_a_gate)
{
	sketch_run("a", "main;kept", 500, "main;gone", 100);
	sketch_run("b", "main;kept", 510, "main;new", 300);
	assert_string_equal(verdicts("a b"), "unconfirmed new=unconfirmed gone=unconfirmed");
	assert_contains(shell(DIFF "a b").err, "--repeat 5");
	assert_int_equal(try_shell(DIFF "--fail-above 1000 a b").status, 1);
	assert_string_equal(verdicts("a a a --vs b b b"), "slower new=slower gone=faster");
	assert_string_equal(verdicts("a a a --vs b b b --ignore new"), "faster gone=faster");
	assert_string_equal(verdicts("a a a --vs b b b --percent-limit 20"), "slower new=slower");
}

TEST(unfinished_runs_earn_no_verdict)
{
	struct sketch cut = sketch_begin("cut");

	sketch_samples(&cut, "main;kept", 100);
	sketch_abandon(&cut);
	sketch_run("a", "main;kept", 500, "main;other", 1);
	assert_string_equal(verdicts("a a a --vs cut cut cut"), "unconfirmed kept=unconfirmed");
	assert_string_equal(verdicts("a a a --vs a cut a a"), "noise");
}

TEST(hashes_and_suffixes_do_not_count)
{
	sketch_run("a", "_ZN3app4work17h0123456789abcdefE", 500, "parse.isra.0", 500);
	sketch_run("b", "_ZN3app4work17hfedcba9876543210E", 500, "parse.constprop.1", 500);
	assert_string_equal(verdicts("a b"), "noise");
}

TEST(a_new_library_version_keeps_its_rows)
{
	need_perf_events();
	shell("echo 'int work(void); int main(void) { return work(); }' > main.c");
	for (int version = 1; version <= 2; version++)
		shell("cc -O%d -shared -fPIC -s -Dmain=work -o libwork.so.%d.0 "
		      "\"$TESTS/programs/phases.c\" && "
		      "cc -o app main.c ./libwork.so.%d.0 && " RECORD "--repeat 3 ./app",
		      version, version, version);
	assert_string_equal(verdicts(""), "noise");
	assert_contains(shell(DIFF).err, "comparing libwork.so.1.0 with libwork.so.2.0");
}

TEST(the_sides_must_be_clear)
{
	assert_int_equal(try_shell(DIFF "a").status, 2);
	assert_int_equal(try_shell(DIFF "a b c").status, 2);
	assert_int_equal(try_shell(DIFF "a --vs").status, 2);
	assert_int_equal(try_shell(DIFF "a --vs b --vs c").status, 2);
	assert_contains(try_shell(DIFF).err, "cannot open hwprof.data.old");
}

TEST(files_may_follow_two_dashes)
{
	sketch_run("a", "main;kept", 500, "main;gone", 100);
	sketch_run("-b", "main;kept", 510, "main;new", 300);
	assert_string_equal(shell(DIFF "-- a -b").out, shell(DIFF "a ./-b").out);
	assert_int_equal(try_shell(DIFF "a a -- a").status, 2);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(a_rebuild_in_place_gives_a_verdict_on_what_changed),
		IN_SCRATCH(a_renamed_binary_and_another_rate_change_nothing),
		IN_SCRATCH(a_busier_machine_is_named_as_a_possible_cause),
		IN_SCRATCH(a_function_that_is_now_inlined_has_not_changed),
		IN_SCRATCH(stripped_code_is_compared_by_object_once_it_has_changed),
		IN_SCRATCH(a_failing_run_stops_the_repeats_and_is_left_out),
		IN_SCRATCH(wall_time_has_a_total_and_no_rows),
		IN_SCRATCH(recordings_with_no_event_in_common_are_refused),
		IN_SCRATCH(runs_without_samples_have_no_rows),
		IN_SCRATCH(one_run_a_side_confirms_nothing_and_fails_a_gate),
		IN_SCRATCH(unfinished_runs_earn_no_verdict),
		IN_SCRATCH(hashes_and_suffixes_do_not_count),
		IN_SCRATCH(a_new_library_version_keeps_its_rows),
		IN_SCRATCH(the_sides_must_be_clear),
		IN_SCRATCH(files_may_follow_two_dashes),
	};

	return RUN_TESTS(tests, argc, argv);
}
