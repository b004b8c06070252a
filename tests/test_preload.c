// The library with which the ptrace sampler samples a program from inside: that the program and its
// children run as they would alone, and that none of them goes missing in silence.
#include <sys/resource.h>

#include "tests/support/stacks.h"

#define RECORD "\"$HWPROF\" record -q -g --sampler ptrace "
#define COPY_HWPROF "cp -R \"$HWPROF\" \"$(dirname \"$HWPROF\")/lib\" . && "
#define AS_NOBODY "setpriv --reuid=65534 --regid=65534 --clear-groups "

static void build_host(const char *name)
{
	need_ptrace();
	build_program(name, "-D_GNU_SOURCE -w -Wl,-z,now");
}

// Returns what the recorder said.
static const char *play(const char *scenario)
{
	build_host("host_signals");
	return shell(RECORD "./host_signals %s", scenario).err;
}

static void build_child(const char *compiler)
{
	need_ptrace();
	need_program("cc");
	shell("%s -O2 -o child \"$TESTS/programs/host_child.c\"", compiler);
}

static void assert_child_is_sampled(const char *command, const char *output)
{
	struct outcome outcome = shell(RECORD "%s", command);

	assert_string_equal(outcome.out, output);
	assert_string_equal(outcome.err, "");
	assert_between(weight_of(folded(""), "child;child_work"), 0.03e9, 0.09e9);
}

TEST(ignored_signals_cut_no_write_short_and_restart_no_timeout)
{
	assert_string_equal(play("children"), "");
}

TEST(sigsuspend_returns_only_after_a_handler)
{
	play("suspend");
}

TEST(small_stacks_do_not_overflow_and_ours_is_hidden)
{
	play("stacks");
	assert_true(weight_of(folded(""), "work") > 0.05e9);
}

TEST(the_c_library_keeps_its_two_signals)
{
	assert_string_equal(play("libc-signals"), "");
	assert_between(weight_of(folded(""), "use_libc_signals;work"), 0.07e9, 0.13e9);
	assert_between(weight_of(folded(""), "start_thread;c11_thread;work"), 0.07e9, 0.13e9);
	assert_lacks(folded(""), "run_c11_thread");
}

TEST(time_in_a_thread_without_a_timer_is_counted_and_explained)
{
	assert_contains(play("libc-thread"), "host_signals has spent time where");
	assert_between(weight_of(folded(""), ""), 0.09e9, 0.13e9);
}

TEST(most_queued_signals_are_left_to_the_program)
{
	need_root(); // For a user who has no other processes.
	build_host("host_signals");
	assert_contains(shell(COPY_HWPROF "prlimit --sigpending=100 setpriv --reuid=54321 ./hwprof "
					  "record --sampler ptrace ./host_signals timers")
				.err,
			"raise `ulimit -i`");
}

TEST(limits_on_memory_are_left_to_the_program)
{
	build_child("cc");
	assert_child_is_sampled("prlimit --as=20000000 ./child", "traced\n");
	need_root();
	build_host("host_signals");
	assert_contains(shell(COPY_HWPROF "prlimit --memlock=6000000 " AS_NOBODY
					  "./hwprof record -o own "
					  "--sampler ptrace ./host_signals lock")
				.err,
			"raise `ulimit -l`");
}

TEST(a_seccomp_filter_sees_none_of_our_calls)
{
	assert_contains(play("seccomp"), "host_signals has installed its own seccomp filter");
	assert_between(weight_of(folded(""), "forbid_system_calls;work"), 0.07e9, 0.13e9);
}

TEST(a_debugger_sees_none_of_our_signals)
{
	assert_contains(play("debugger"), "host_signals has asked to be traced");
	assert_between(weight_of(folded(""), "work"), 0.07e9, 0.13e9);
}

TEST(errno_and_descriptors_are_untouched)
{
	play("descriptors");
}

TEST(a_deep_stack_is_whole_and_lowers_the_rate_only_while_it_lasts)
{
	assert_contains(play("deep"), "less often while its stack is very deep");

	const char *stacks = folded("");
	double deep = weight_of(stacks, "_start;main;descend"),
	       unknown = weight_of(stacks, "[unknown]");

	assert_true(deep > 0);
	assert_true(weight_of(stacks, "[truncated];descend") == 0);
	assert_between(deep + unknown, 0.57e9, 0.68e9);
	assert_between(weight_of(stacks, "") - deep - unknown, 0.27e9, 0.33e9);
}

static const char *const ways[] = { "spawn", "system",	   "popen", "vfork",
				    "raw",   "descriptor", "execle" };

static void start_child_in_every_way(const char *output)
{
	build_host("host_starts");
	for (size_t i = 0; i < ARRAY_SIZE(ways); i++)
		assert_child_is_sampled(until_test_ends(mem_printf("./host_starts %s", ways[i])),
					output);
}

TEST(every_way_to_start_a_program_passes_the_library_on)
{
	build_child("cc");
	start_child_in_every_way("it's alone\n");
}

TEST(every_way_to_start_a_static_program_hands_it_to_the_tracer)
{
	build_child("cc -static");
	start_child_in_every_way("it's traced\n");
}

TEST(the_environment_is_the_programs_own)
{
	build_child("cc");
	build_host("host_starts");
	assert_child_is_sampled("env -i ./child", "alone\n");
	assert_child_is_sampled("env LD_PRELOAD=libm.so.6 ./child", "LD_PRELOAD=libm.so.6 alone\n");
	assert_child_is_sampled("env LD_PRELOAD=libm.so.6 ./host_starts system",
				"it's LD_PRELOAD=libm.so.6 alone\n");
	assert_string_equal(shell(RECORD "env -i B=1 A=2 env").out, "B=1\nA=2\n");
	assert_lacks(shell(RECORD "sh -c \"tr '\\0' ' ' </proc/\\$$/environ; ldd ./child\"").out,
		     "preload.so");
}

TEST(scripts_are_followed_to_their_interpreters)
{
	build_child("cc -static");
	shell("echo '#! ./child' >first; echo '#!./first' >second; echo ./child >bare; "
	      "chmod +x first second bare");
	assert_string_equal(shell(RECORD "env ./second").out, "./first ./second traced\n");
	assert_child_is_sampled("./bare", "traced\n");
}

TEST(a_program_of_another_c_library_is_traced)
{
	need_program("musl-gcc");
	build_child("musl-gcc");
	assert_child_is_sampled("env ./child", "traced\n");
}

TEST(a_sanitized_program_takes_the_library)
{
	build_child("cc -fsanitize=address");
	assert_child_is_sampled("env ./child", "alone\n");
}

TEST(another_user_root_or_namespace_is_traced)
{
	need_root();
	skip_unless("unshare --pid --ipc --fork --mount-proc true", "namespaces");
	build_child("cc");
	assert_child_is_sampled(AS_NOBODY "./child", "traced\n");
	assert_child_is_sampled("unshare --ipc ./child", "traced\n");
	assert_child_is_sampled("unshare --pid --fork --mount-proc ./child", "alone\n");
	shell("mkdir root && cp -L --parents child $(ldd child | grep -o '/[^ ]*') root");
	assert_child_is_sampled("chroot root /child", "alone\n"); // It has no /proc to ask.
}

TEST(a_setuid_child_keeps_its_privileges_and_is_named)
{
	need_ptrace();
	need_root();
	skip_unless("cp /usr/bin/id . && chmod u+s id && test $(" AS_NOBODY "./id -u) = 0",
		    "a folder in which setuid works");
	struct outcome outcome =
		shell(COPY_HWPROF AS_NOBODY "./hwprof record -q --sampler ptrace env ./id -u");

	assert_string_equal(outcome.out, "0\n");
	assert_contains(outcome.err, "id is setuid");
	assert_lacks(outcome.err, "ld.so");
}

TEST(short_commands_get_their_true_shares)
{
	need_ptrace();
	need_program("cc");
	shell("echo '#include \"burn.h\"\nint main(void) { while (CPU_US() < US) SPIN(9000); }' "
	      ">c.c; "
	      "cc -O2 -I \"$TESTS/programs\" -DUS=1500 -o one c.c; "
	      "cc -O2 -I \"$TESTS/programs\" -DUS=3000 -o two c.c");
	shell(RECORD "sh -c 'for i in $(seq 200); do ./one; ./two; done'");
	assert_between(weight_of(folded(""), "one"), 0.25e9, 0.36e9);
	assert_between(weight_of(folded(""), "two"), 0.54e9, 0.68e9);
	assert_true(weight_of(folded(""), "two;main") > weight_of(folded(""), "one;main"));
}

// Each round of the script starts a program that takes the library, and one that needs the tracer.
static void lose_recorder(const char *signal)
{
	build_child("cc -static");
	try_shell("echo 'kill -%s $PPID; for i in 1 2 3 4 5; do ./child; env true; done; "
		  "touch done' >script; " RECORD "sh script >out 2>err & "
		  "for i in $(seq 200); do test -e done && break; sleep 0.05; done; "
		  "cp out seen; kill -CONT $!; wait",
		  signal);
	assert_string_equal(shell("uniq -c seen | tr -s ' '").out, " 5 alone\n");
}

TEST(a_killed_recorder_leaves_the_program_in_peace)
{
	lose_recorder("KILL");
	assert_string_equal(shell("cat err").out, "");
}

TEST(a_stopped_recorder_holds_nothing_up_and_counts_what_it_missed)
{
	lose_recorder("STOP");
	assert_contains(shell("cat err").out, "child is not sampled");
	build_host("host_signals");
	assert_contains(shell(RECORD
			      "sh -c 'kill -STOP $PPID; ./host_signals threads; kill -CONT $PPID'; "
			      "\"$HWPROF\" report")
				.err,
			"samples were lost");
}

TEST(the_library_is_found_from_any_folder_or_else_missed_aloud)
{
	build_child("cc");
	shell("mkdir -p 'a b/bin' && cp \"$HWPROF\" 'a b/bin'");

	struct outcome outcome = shell("'a b/bin/hwprof' record --sampler ptrace env ./child");

	assert_string_equal(outcome.out, "traced\n");
	assert_contains(outcome.err, "hwprof's library cannot be used");
	assert_string_equal(shell("cp -R \"$(dirname \"$HWPROF\")/lib\" 'a b' && "
				  "'a b/bin/hwprof' record --sampler ptrace env ./child")
				    .out,
			    "alone\n");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(ignored_signals_cut_no_write_short_and_restart_no_timeout),
		IN_SCRATCH(sigsuspend_returns_only_after_a_handler),
		IN_SCRATCH(small_stacks_do_not_overflow_and_ours_is_hidden),
		IN_SCRATCH(the_c_library_keeps_its_two_signals),
		IN_SCRATCH(time_in_a_thread_without_a_timer_is_counted_and_explained),
		IN_SCRATCH(most_queued_signals_are_left_to_the_program),
		IN_SCRATCH(limits_on_memory_are_left_to_the_program),
		IN_SCRATCH(a_seccomp_filter_sees_none_of_our_calls),
		IN_SCRATCH(a_debugger_sees_none_of_our_signals),
		IN_SCRATCH(errno_and_descriptors_are_untouched),
		IN_SCRATCH(a_deep_stack_is_whole_and_lowers_the_rate_only_while_it_lasts),
		IN_SCRATCH(every_way_to_start_a_program_passes_the_library_on),
		IN_SCRATCH(every_way_to_start_a_static_program_hands_it_to_the_tracer),
		IN_SCRATCH(the_environment_is_the_programs_own),
		IN_SCRATCH(scripts_are_followed_to_their_interpreters),
		IN_SCRATCH(a_program_of_another_c_library_is_traced),
		IN_SCRATCH(a_sanitized_program_takes_the_library),
		IN_SCRATCH(another_user_root_or_namespace_is_traced),
		IN_SCRATCH(a_setuid_child_keeps_its_privileges_and_is_named),
		IN_SCRATCH(short_commands_get_their_true_shares),
		IN_SCRATCH(a_killed_recorder_leaves_the_program_in_peace),
		IN_SCRATCH(a_stopped_recorder_holds_nothing_up_and_counts_what_it_missed),
		IN_SCRATCH(the_library_is_found_from_any_folder_or_else_missed_aloud),
	};

	// The timers fire only at the kernel's tick, which a thread that shares a CPU can keep
	// missing.
	setpriority(PRIO_PROCESS, 0, -15);
	return RUN_TESTS(tests, argc, argv);
}
