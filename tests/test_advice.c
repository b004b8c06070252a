// Warnings name the true cause, and their remedies work: the tests follow them.
#include "base/clock.h"
#include "tests/support/sketch.h"
#include "tests/support/stacks.h"

#define RECORD "\"$HWPROF\" record -q -e cpu-clock "
#define AS_NOBODY                                                                          \
	"cp -r \"$HWPROF\" \"${HWPROF%/*}/lib\" . && setpriv --reuid=65534 --regid=65534 " \
	"--clear-groups ./hwprof "
#define REBUILD "-fasynchronous-unwind-tables"

static const char *warnings(void)
{
	return shell("$HWPROF report").err;
}

TEST(a_starved_program_did_not_wait)
{
	need_perf_events();
	build_program("shares", "");
	shell("cpu=$(taskset -cp $$ | grep -o '[0-9]*$'); rivals=; "
	      "for i in 1 2 3; do taskset -c $cpu timeout 20 sh -c 'while :; do :; done' & "
	      "rivals=\"$rivals $!\"; done; trap 'kill $rivals' EXIT; " RECORD
	      "taskset -c $cpu sh -c './shares 100; :' && " RECORD
	      "-o asleep taskset -c $cpu sh -c 'sleep 0.5; :'");
	assert_contains(warnings(), "starved of CPU");
	assert_lacks(warnings(), "waited");
	assert_contains(shell("$HWPROF report asleep").err, "mostly waited");
	assert_lacks(shell("$HWPROF report asleep").err, "-F");
}

TEST(an_older_trace_from_a_busy_machine_does_not_say_which)
{
	struct sketch sketch = sketch_begin("hwprof.data");
	struct trace_end end = { END_HAS_CPU_TIME | END_HAS_ELAPSED, .elapsed = NS_PER_SECOND,
				 .user_time = 200 * NS_PER_MS, .machine_time = NS_PER_SECOND };

	sketch_samples(&sketch, "main", 200);
	writer_add(sketch.writer, &end);
	sketch_abandon(&sketch);
	assert_contains(warnings(), "it waited, or other programs had the CPUs");
}

TEST(a_run_that_ends_within_its_delay_is_told_so)
{
	need_perf_events();
	shell(RECORD "-D 1m true");
	assert_contains(warnings(), "lower -D");
}

static void assert_truncated_until(const char *record, const char *remedy, const char *mended)
{
	shell("%s ./app", record);
	assert_contains(warnings(), "of stacks are truncated");
	assert_contains(warnings(), remedy);
	assert_lacks(warnings(), REBUILD);
	shell("%s ./app", mended);
	assert_between(share_of(folded(""), "[truncated]"), 0, 0.05);
}

static void build_deep_stack(void)
{
	need_program("cc");
	shell("sed 's/BURN(600)/BURN(200)/' \"$TESTS/cases/stack-300k/app.c\" | "
	      "cc -O2 -I\"$TESTS/cases/stack-300k\" -o app -x c -");
}

TEST(deep_stacks_are_completed_by_sudo_or_plain_g)
{
	need_root_and_paranoid(2);
	need_bpf_on_samples();
	build_deep_stack();
	assert_truncated_until(AS_NOBODY "record -g", "record with sudo", RECORD "-g");
	assert_truncated_until(RECORD "--call-graph dwarf,8K", "plain -g", RECORD "-g");
}

TEST(deep_stacks_are_completed_by_the_ptrace_sampler)
{
	need_root_and_paranoid(2);
	need_ptrace();
	build_deep_stack();
	assert_truncated_until(AS_NOBODY "record -g", "`--sampler ptrace`",
			       AS_NOBODY "record -g --sampler ptrace");
}

TEST(nothing_is_advised_for_deep_stacks_that_nothing_completes)
{
	struct sketch sketch =
		sketch_begin_run("hwprof.data", (struct trace_run){ .flags = RUN_SYSTEM_WIDE,
								    .bpf = BPF_USE_UNSUPPORTED });

	sketch.root = ROOT_STACK_TRUNCATED;
	sketch_samples(&sketch, "deep", 100);
	sketch_finish(&sketch);
	assert_contains(warnings(), "or after 64 KiB\n");
}

TEST(code_without_frame_pointers_is_completed_by_g)
{
	need_perf_events();
	build_program("shares", "-fomit-frame-pointer -o app");
	assert_truncated_until(RECORD "--call-graph fp sh -c 'exec $0 100'", "record with -g",
			       RECORD "-g sh -c 'exec $0 100'");
}

TEST(a_missing_decoder_is_named_where_stacks_need_it)
{
	need_perf_events();
	build_program("shares", "-fno-asynchronous-unwind-tables -fno-unwind-tables");
	assert_lacks(shell(RECORD "-g ./shares 100").err, "without the library");
	// An empty library under each name that hwprof opens.
	shell("for name in $(grep -aoE 'lib(Zydis|capstone)\\.so[.0-9]*' \"$HWPROF\"); do "
	      "cc -shared -x c /dev/null -o $name; done");
	assert_contains(shell("LD_LIBRARY_PATH=. " RECORD "-g ./shares 100").err,
			"without the library");
}

TEST(a_32_bit_program_gets_its_callers_from_frame_pointers)
{
	need_perf_events();
	skip_unless("cc -O0 -m32 -static -nostdlib -e start -o app "
		    "\"$TESTS/cases/32-bit/app.c\" 2>/dev/null && ./app",
		    "32-bit x86 programs");
	shell(RECORD "-g ./app");
	assert_contains(warnings(),
			"32-bit code; if that keeps frame pointers, record with --call-graph fp");
	assert_lacks(warnings(), REBUILD);
	shell(RECORD "--call-graph fp ./app");
	assert_between(share_of(folded(""), "start;leaf"), 0.9, 1);
}

TEST(assembly_is_completed_by_cfi_directives)
{
	need_perf_events();
	skip_unless("test $(uname -m) = x86_64", "x86-64");
	build_program("moved_stack", "");
	shell(RECORD "-g ./moved_stack");
	assert_contains(warnings(), "give assembly .cfi directives");
	build_program("moved_stack", "-DWITH_CFI");
	shell(RECORD "-g ./moved_stack");
	assert_between(share_of(folded(""), "main;spin"), 0.9, 1);
}

static const char *warning_of_failure_in(struct trace_object object, const char *beside)
{
	struct sketch sketch = sketch_begin("hwprof.data");
	struct trace_function function = { writer_add(sketch.writer, &object), .size = 1,
					   .name = "f" };

	sketch_samples_at(&sketch, sketch_frame(&sketch, ROOT_UNWIND_FAILED, function), 100);
	sketch_samples(&sketch, beside, 1);
	sketch_finish(&sketch);
	return warnings();
}

TEST(only_the_users_own_c_code_is_to_be_rebuilt)
{
	static const struct trace_object others[] = {
		{ OBJECT_FILE, 0, .path = "/usr/lib/libcrypto.so.3" },
		{ OBJECT_FILE, OBJECT_STRIPPED, .path = "/opt/vendor/libblas.so" },
		{ OBJECT_FILE, OBJECT_GO, .path = "/home/me/server" },
		{ OBJECT_FILE, OBJECT_32_BIT, .path = "/home/me/game" },
		{ OBJECT_FILE, OBJECT_UNREADABLE, .path = "/home/me/app" },
		{ OBJECT_FILE, 0, .path = "/opt/jdk/lib/server/libjvm.so" },
		{ OBJECT_JIT, .path = "[JIT]" },
		{ OBJECT_VDSO, .path = "[vdso]" },
	};
	struct trace_object own = { OBJECT_FILE, .path = "/home/me/app" };
	struct trace_object generated = { OBJECT_JIT, .path = "[JIT]" };

	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		const char *said = warning_of_failure_in(others[i], "main");

		assert_contains(said, "of stacks are truncated");
		assert_lacks(said, "build");
	}
	assert_contains(warning_of_failure_in(own, "main"), REBUILD);
	assert_contains(warning_of_failure_in(generated, "libjvm.so!f"),
			"-XX:+PreserveFramePointer");
}

TEST(a_jvm_that_was_read_needs_no_flag)
{
	struct sketch sketch = sketch_begin("hwprof.data");
	struct trace_object java = { OBJECT_SCRIPT, .path = "[java]" };
	struct trace_object generated = { OBJECT_JIT, .path = "[JIT]" };
	struct trace_function method = { writer_add(sketch.writer, &java), .name = "Main.main" };
	struct trace_function unnamed = { .object = writer_add(sketch.writer, &generated) };

	sketch_samples_at(&sketch, sketch_frame(&sketch, ROOT_UNWIND_FAILED, unnamed), 100);
	sketch_samples_at(&sketch, sketch_frame(&sketch, ROOT_COMPLETE, method), 100);
	sketch_samples(&sketch, "libjvm.so!f", 1);
	sketch_finish(&sketch);
	assert_contains(warnings(), "once it has exited");
	assert_lacks(warnings(), "-XX:");
}

static const char *warnings_of_few_and_lost(struct trace_run run)
{
	struct sketch sketch = sketch_begin_run("hwprof.data", run);

	sketch_samples(&sketch, "main", 10);
	writer_add(sketch.writer, &(struct trace_loss){ .kind = LOSS_SAMPLES, .count = 7 });
	writer_add(sketch.writer, &(struct trace_loss){ .kind = LOSS_RECORDS, .count = 7 });
	sketch_finish(&sketch);
	return warnings();
}

TEST(rings_and_rates_are_advised_only_where_they_can_change)
{
	const char *said = warnings_of_few_and_lost((struct trace_run){ .rights = RIGHTS_ROOT });

	assert_contains(said, "(-m SIZE)");
	assert_contains(said, "a higher -F");
	said = warnings_of_few_and_lost((struct trace_run){ .sampler = PTRACE_SAMPLER });
	assert_lacks(said, "rings");
	assert_lacks(said, "a higher -F");
	said = warnings_of_few_and_lost(
		(struct trace_run){ .rights = RIGHTS_LIMITED_LOCKING, .max_frequency = 1000 });
	assert_contains(said, "sudo");
	assert_lacks(said, "-m");
	assert_lacks(said, "a higher -F");
}

TEST(time_that_no_timer_caught_is_not_a_failure_to_unwind)
{
	struct sketch sketch =
		sketch_begin_run("hwprof.data", (struct trace_run){ .sampler = PTRACE_SAMPLER });

	sketch_samples(&sketch, "main", 80);
	sketch_samples_at(&sketch, ROOT_UNWIND_FAILED, 20);
	sketch_finish(&sketch);
	assert_contains(warnings(), "20.0% of samples have no stack");
	assert_lacks(warnings(), "truncated");
}

TEST(a_period_is_made_smaller_and_exact_counts_are_not_rough)
{
	need_perf_events();
	build_program("shares", "");
	shell(RECORD "-c 20M ./shares 200");
	assert_contains(shell("$HWPROF info").err, "so shares are rough");
	assert_lacks(shell("$HWPROF info").err, "-F");
	shell(RECORD "-c 1M ./shares 200");
	assert_lacks(shell("$HWPROF info").err, "rough");
	shell("$HWPROF record -e page-faults:u -c 1 true");
	assert_lacks(shell("$HWPROF report --time ,1us").err, "rough");
}

TEST(rings_that_the_lock_limit_shrinks_are_not_shrunk_silently)
{
	need_root_and_paranoid(2);
	// A user of its own: other tests may be using the locked memory that the kernel allows
	// each.
	assert_contains(shell("ulimit -l 64; cp \"$HWPROF\" . && setpriv --reuid=65531 "
			      "./hwprof record -q -m 64M true")
				.err,
			"not the 64.0 MiB of -m");
}

TEST(the_heaviest_warnings_come_first_and_info_has_the_rest)
{
	struct sketch sketch = sketch_begin("hwprof.data");
	static const unsigned shares[] = { 2, 30, 3, 20, 10, 5 };

	for (size_t i = 0; i < ARRAY_SIZE(shares); i++) {
		sketch.root = ROOT_STACK_TRUNCATED + i;
		sketch_samples(&sketch, "f", shares[i]);
	}
	sketch.root = ROOT_COMPLETE;
	sketch_samples(&sketch, "main", 30);
	sketch_finish(&sketch);
	assert_string_equal(
		shell("$HWPROF report 2>&1 >/dev/null | grep -o '[0-9.]*%%\\|[0-9] lesser' | xargs")
			.out,
		"30.0% 20.0% 10.0% 5.0% 2 lesser\n");
	assert_string_equal(shell("$HWPROF info 2>&1 >/dev/null | grep -c warning").out, "6\n");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(a_starved_program_did_not_wait),
		IN_SCRATCH(an_older_trace_from_a_busy_machine_does_not_say_which),
		IN_SCRATCH(a_run_that_ends_within_its_delay_is_told_so),
		IN_SCRATCH(deep_stacks_are_completed_by_sudo_or_plain_g),
		IN_SCRATCH(deep_stacks_are_completed_by_the_ptrace_sampler),
		IN_SCRATCH(nothing_is_advised_for_deep_stacks_that_nothing_completes),
		IN_SCRATCH(code_without_frame_pointers_is_completed_by_g),
		IN_SCRATCH(a_missing_decoder_is_named_where_stacks_need_it),
		IN_SCRATCH(a_32_bit_program_gets_its_callers_from_frame_pointers),
		IN_SCRATCH(assembly_is_completed_by_cfi_directives),
		IN_SCRATCH(only_the_users_own_c_code_is_to_be_rebuilt),
		IN_SCRATCH(a_jvm_that_was_read_needs_no_flag),
		IN_SCRATCH(rings_and_rates_are_advised_only_where_they_can_change),
		IN_SCRATCH(time_that_no_timer_caught_is_not_a_failure_to_unwind),
		IN_SCRATCH(a_period_is_made_smaller_and_exact_counts_are_not_rough),
		IN_SCRATCH(rings_that_the_lock_limit_shrinks_are_not_shrunk_silently),
		IN_SCRATCH(the_heaviest_warnings_come_first_and_info_has_the_rest),
	};

	return RUN_TESTS(tests, argc, argv);
}
