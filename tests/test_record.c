// `hwprof record` on the real kernel, with programs whose shares are known by construction.
#include <zstd.h>

#include "format/framing.h"
#include "tests/support/stacks.h"

#define RECORD "\"$HWPROF\" record -e cpu-clock "
#define REPORT "\"$HWPROF\" report "
// Waits until the recording in the background has named a sample.
#define AWAIT_SAMPLES \
	"for i in $(seq 300); do " REPORT "2>&1 | grep -q sixty && break; sleep 0.1; done; "

static void prepare(void)
{
	need_perf_events();
	build_program("shares", "");
}

// Threads that take turns on a CPU trade a sample at each switch, so this needs a thousand or more.
static void assert_shares(const char *stacks)
{
	assert_between(share_of(stacks, "sixty"), 0.55, 0.65);
	assert_between(share_of(stacks, "thirty"), 0.25, 0.35);
	assert_between(share_of(stacks, "ten"), 0.07, 0.13);
}

TEST(threads_and_children_get_their_shares)
{
	prepare();
	const char *said = shell(RECORD "-g ./shares 1000").err;
	const char *stacks = folded("");

	assert_shares(stacks);
	assert_between(share_of(stacks, "shares;_start;main;sixty"), 0.55, 0.65);
	assert_between(share_of(stacks, "[truncated]"), 0, 0.01);
	assert_between(weight_of(stacks, ""), 0.9e9, 1.2e9);
	assert_contains(said, "of stacks complete; next: hwprof report\n");
	assert_string_equal(shell("stat -c %%a hwprof.data").out, "600\n");
}

TEST(the_default_event_is_cycles_or_says_why_not)
{
	prepare();
	const char *said = shell("\"$HWPROF\" record -F 3999 ./shares").err;

	assert_int_equal(strstr(said, "no cycle counter") == NULL, has_pmu());
	assert_contains(shell(REPORT "--format json").out, has_pmu() ? "cycles" : "cpu-clock");
	assert_shares(folded(""));
	assert_lacks(folded(""), ";main;");
}

TEST(a_fixed_period_counts_every_event_once)
{
	prepare();
	shell("\"$HWPROF\" record -e page-faults,cpu-clock -c 100000 ./shares 200");
	assert_between(weight_of(folded("--event cpu-clock"), ""), 0.15e9, 0.3e9);
	assert_string_equal(folded("--event page-faults"), "");
}

TEST(kernel_frames_sit_on_the_user_stack)
{
	need_kernel_samples();
	shell(RECORD "-g dd if=/dev/zero of=/dev/null bs=256k count=40000");
	assert_between(share_of(folded(""), "__libc_start_main;read;vfs_read"), 0.5, 1);
}

TEST(unusual_dwarf_expressions_are_unwound)
{
	need_perf_events();
	build_program("odd_frame", "");
	shell(RECORD "-g ./odd_frame");
	assert_between(share_of(folded(""), "_start;main;odd;leaf"), 0.9, 1);
}

TEST(frame_pointer_chains_are_checked)
{
	need_perf_events();
	build_program("shares", "-fno-omit-frame-pointer");
	shell(RECORD "--call-graph fp ./shares");
	assert_between(share_of(folded(""), "main;sixty"), 0.5, 0.65);
	assert_between(share_of(folded(""), "[truncated];main"), 0, 0.01);

	build_program("shares", "-fomit-frame-pointer");
	shell(RECORD "--call-graph fp ./shares");
	assert_between(share_of(folded(""), "[truncated]") +
			       share_of(folded(""), "[missing frames]"),
		       0.95, 2);
}

TEST(a_short_copy_is_marked_as_truncated)
{
	need_perf_events();
	build_program("secret", "");
	shell(RECORD "--call-graph dwarf,256 ./secret");
	assert_between(share_of(folded(""), "[truncated];main"), 0.9, 1);
}

static bool trace_holds(const char *text)
{
	struct bytes trace = read_whole("hwprof.data");
	void *content = until_test_ends(mem_zalloc(CHUNK_MAX_SIZE));
	struct chunk_header header;

	for (size_t at = FILE_HEADER_SIZE; at < trace.size; at += CHUNK_HEADER_SIZE + header.size) {
		const uint8_t *payload = trace.data + at + CHUNK_HEADER_SIZE;

		assert_true(chunk_header_decode((struct bytes){ trace.data + at, trace.size - at },
						&header));
		size_t size = ZSTD_decompress(content, CHUNK_MAX_SIZE, payload,
					      ZSTD_findFrameCompressedSize(payload, header.size));

		assert_false(ZSTD_isError(size));
		if (memmem(content, size, text, strlen(text)))
			return true;
	}
	return false;
}

TEST(secrets_stay_out_of_the_trace)
{
	need_perf_events();
	build_program("secret", "");
	shell("TOKEN=hunter3 " RECORD "-g ./secret hunter4");
	assert_false(trace_holds("hunter2"));
	assert_false(trace_holds("hunter3"));
	assert_true(trace_holds("hunter4"));
	shell(RECORD "-g --no-args ./secret hunter4");
	assert_false(trace_holds("hunter4"));
}

TEST(the_command_keeps_its_status_streams_and_signals)
{
	static const char state_of_process[] =
		"grep -E 'Sig(Blk|Ign)|open files' /proc/self/status /proc/self/limits";

	prepare();
	assert_int_equal(try_shell(RECORD "./shares 10 7").status, 7);
	assert_int_equal(try_shell(RECORD "sh -c 'kill -TERM $$'").status, 143);
	assert_string_equal(shell("echo in | " RECORD "cat").out, "in\n");
	assert_string_equal(shell("ulimit -Sn 500; " RECORD "%s", state_of_process).out,
			    shell("ulimit -Sn 500; %s", state_of_process).out);
	assert_string_equal(shell(RECORD "ls /proc/self/fd").out, shell("ls /proc/self/fd").out);
	assert_string_equal(shell(RECORD "-q true").err, "");
}

TEST(the_previous_trace_is_renamed_only_if_the_command_starts)
{
	prepare();
	assert_int_equal(try_shell(RECORD "./missing").status, 127);
	shell("test ! -e hwprof.data");
	shell(RECORD "./shares 100 && cp hwprof.data first");
	assert_int_equal(try_shell(RECORD "./missing").status, 127);
	assert_int_equal(try_shell(RECORD "/dev/null").status, 126);
	assert_contains(try_shell(RECORD "shares").err, "write ./shares");
	assert_string_equal(shell("cmp first hwprof.data && ls hwprof.data*").out, "hwprof.data\n");
	shell(RECORD "true && cmp first hwprof.data.old");
}

TEST(a_second_recorder_is_refused_and_a_signal_finishes_the_trace)
{
	prepare();
	struct outcome both =
		try_shell(RECORD "-g ./shares 60000 & " AWAIT_SAMPLES RECORD
				 "true; echo $?; pkill -P $(pgrep -P $!); kill -TERM $!; wait $!");

	assert_contains(both.err, "another recorder is writing hwprof.data");
	assert_string_equal(both.out, "125\n");
	assert_int_equal(both.status, 143);
	assert_contains(shell(REPORT "--format json | tr -d ' '").out, "\"finished\":true");
}

TEST(ctrl_c_ends_the_command_and_finishes_the_trace)
{
	prepare();
	need_program("script");
	struct outcome typed =
		try_shell("{ " AWAIT_SAMPLES "printf '\\003'; sleep 1; } | "
			  "script -qec 'exec " RECORD "-g ./shares 60000' /dev/null");

	assert_int_equal(typed.status, 130);
	assert_contains(typed.out, "next: hwprof report");
	assert_contains(shell(REPORT "--format json | tr -d ' '").out, "\"finished\":true");
}

TEST(kill_9_leaves_named_samples)
{
	prepare();
	try_shell("setsid " RECORD "-g ./shares 60000 & " AWAIT_SAMPLES "kill -KILL -$!; wait");
	assert_contains(folded(""), "main;sixty");
	assert_contains(shell(REPORT "--format json | tr -d ' '").out, "\"finished\":false");
}

TEST(a_trace_goes_through_a_pipe_or_a_fifo)
{
	prepare();
	struct outcome piped = shell(RECORD "-o - sh -c 'echo own; ./shares 100' | " REPORT "-i -");

	assert_contains(piped.out, "sixty");
	assert_contains(piped.err, "own\n");
	assert_contains(shell("mkfifo fifo; " RECORD "-o fifo ./shares 100 & " REPORT
			      "fifo; wait; test -p fifo")
				.out,
			"sixty");
}

TEST(a_write_error_ends_the_recording_but_not_the_command)
{
	prepare();
	struct outcome full = try_shell(RECORD "-o /dev/full sh -c './shares; echo done'");

	assert_int_equal(full.status, 125);
	assert_string_equal(full.out, "done\n");
	assert_contains(full.err, "/dev/full: write failed: No space left on device");
}

TEST(samples_lost_while_the_recorder_is_stopped_are_counted)
{
	prepare();
	const char *said =
		shell(RECORD
		      "-g -m 256K sh -c 'kill -STOP $PPID; ./shares 400; kill -CONT $PPID' & wait")
			.err;
	const char *lost = strstr(shell(REPORT "--format json | tr -d ' '").out, "\"lost\":");

	assert_contains(said, "samples were lost");
	assert_non_null(lost);
	assert_between(atof(lost + strlen("\"lost\":")) + weight_of(folded(""), "") / 1e6, 360,
		       480);
}

TEST(an_ordinary_user_with_no_lockable_memory_gets_user_space)
{
	prepare();
	need_root_and_paranoid(2);
	// A user of its own: other tests may be using the locked memory that the kernel allows
	// each.
	const char *said =
		shell("cp \"$HWPROF\" . && prlimit --memlock=0 setpriv --reuid=65532 --regid=65534 "
		      "--clear-groups ./hwprof record -g ./shares 1000")
			.err;

	assert_contains(said, "user space only");
	assert_between(share_of(folded(""), "main;sixty"), 0.55, 0.65);
}

TEST(wrong_usage_is_explained)
{
	struct outcome mistyped = try_shell("\"$HWPROF\" record -e cylces true");

	assert_int_equal(mistyped.status, 2);
	assert_contains(mistyped.err, "did you mean 'cycles'?");
	assert_contains(try_shell(RECORD).err, "name a command");
	assert_contains(try_shell(RECORD "-F 0 true").err, "not a whole rate above 0");
	assert_contains(try_shell(RECORD "-c 5 true").err, "in nanoseconds");
	assert_contains(try_shell(RECORD "-z true").err, "always compressed");
	assert_int_equal(try_shell(RECORD "-o missing/x true").status, 125);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(threads_and_children_get_their_shares),
		IN_SCRATCH(the_default_event_is_cycles_or_says_why_not),
		IN_SCRATCH(a_fixed_period_counts_every_event_once),
		IN_SCRATCH(kernel_frames_sit_on_the_user_stack),
		IN_SCRATCH(unusual_dwarf_expressions_are_unwound),
		IN_SCRATCH(frame_pointer_chains_are_checked),
		IN_SCRATCH(a_short_copy_is_marked_as_truncated),
		IN_SCRATCH(secrets_stay_out_of_the_trace),
		IN_SCRATCH(the_command_keeps_its_status_streams_and_signals),
		IN_SCRATCH(the_previous_trace_is_renamed_only_if_the_command_starts),
		IN_SCRATCH(a_second_recorder_is_refused_and_a_signal_finishes_the_trace),
		IN_SCRATCH(ctrl_c_ends_the_command_and_finishes_the_trace),
		IN_SCRATCH(kill_9_leaves_named_samples),
		IN_SCRATCH(a_trace_goes_through_a_pipe_or_a_fifo),
		IN_SCRATCH(a_write_error_ends_the_recording_but_not_the_command),
		IN_SCRATCH(samples_lost_while_the_recorder_is_stopped_are_counted),
		IN_SCRATCH(an_ordinary_user_with_no_lockable_memory_gets_user_space),
		IN_SCRATCH(wrong_usage_is_explained),
	};

	return RUN_TESTS(tests, argc, argv);
}
