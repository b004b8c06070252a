// Recording waits: their wakers, those that began earlier or never end, and the sampling of short
// ones.
#include "tests/support/sketch.h"
#include "tests/support/stacks.h"

#define RECORD "\"$HWPROF\" record -q --off-cpu "
// Starts a program, and waits until so many of its threads are blocked. $p is its pid.
#define START(command, threads)                                                          \
	command " & p=$!; trap 'kill $p' EXIT; "                                         \
		"until [ $(cat /proc/$p/task/*/stat | grep -c '(wakers) S') = " #threads \
		" ]; do sleep 0.05; "                                                    \
		"done; sleep 0.1; "

static const char *const modes[] = { "", "--every-wait " };

static void prepare(void)
{
	need_bpf_on_samples();
	build_program("wakers", "-fno-omit-frame-pointer");
}

// The records of a report on the waits, in CSV.
static const char *rows(const char *options)
{
	return shell("$HWPROF report --event off-cpu --format csv %s | tr -d '\\r'", options).out;
}

static void assert_wakers_of_each_kind(const char *found)
{
	assert_contains(found, "off-cpu,lock,take_first,release_lock,1,");
	assert_contains(found, "off-cpu,network or pipe,read_byte,write_byte,1,");
	assert_contains(found, "off-cpu,poll,main,write_byte,1,");
	assert_contains(found, "off-cpu,child or join,main,[exit],1,");
	assert_contains(found, "off-cpu,sleep,write_byte,[timer],2,");
}

TEST(each_wait_has_its_kind_and_waker)
{
	prepare();
	for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
		shell(RECORD "%s./wakers each", modes[i]);
		assert_wakers_of_each_kind(
			rows("--no-inline --longer-than 50ms -s wait,caller,waker"));
		assert_lacks(folded("--event off-cpu"), "bpf_");
	}
}

TEST(wakers_are_found_in_a_pid_namespace)
{
	prepare();
	skip_unless("unshare -pf --mount-proc true", "pid namespaces");
	shell("unshare -pf --mount-proc " RECORD "./wakers each");
	assert_wakers_of_each_kind(rows("--longer-than 50ms -s wait,caller,waker"));
}

TEST(a_waker_outside_the_recording_has_its_stack_and_no_more)
{
	prepare();
	shell("mkfifo fifo; " START("./wakers read", 1) RECORD
	      "-p $p sh -c './wakers write & w=$!; sleep 0.7; kill $w'; trap - EXIT");
	assert_contains(rows("--wait pipe -s caller,waker,waker_comm"),
			"off-cpu,read_byte,write_byte,wakers,1,");
	assert_int_equal(json_array_size(json_object_get(hwprof_json("info"), "processes")), 1);
}

static void assert_deadlock_is_shown(const char *options)
{
	AUTO(free)
	char *addresses = mem_strdup(shell(START("./wakers deadlock", 3) RECORD
					   "%s -p $p --duration 0.4; kill -0 $p",
					   options)
					     .out);
	const char *stacks = folded("--event off-cpu");

	assert_between(share_of(stacks, "start_thread;take_both"), 0.63, 0.7);
	assert_between(share_of(stacks, "_start;main"), 0.3, 0.37);
	assert_contains(rows("--wait lock -s waker"), "off-cpu,[still waiting],2,");
	assert_contains(rows("-s futex"), strtok(addresses, " "));
	assert_contains(rows("-s futex"), strtok(NULL, "\n"));
}

TEST(threads_that_were_already_waiting_have_whole_stacks)
{
	prepare();
	for (size_t i = 0; i < ARRAY_SIZE(modes); i++)
		assert_deadlock_is_shown(modes[i]);
	assert_deadlock_is_shown("--call-graph dwarf,32K"); // Without BPF.
}

TEST(so_have_they_for_the_unprivileged_sampler)
{
	need_attaching();
	build_program("wakers", "-fno-omit-frame-pointer");
	assert_deadlock_is_shown("--sampler ptrace");
}

TEST(a_wait_that_never_ends_is_one_wait)
{
	prepare();
	try_shell(RECORD "--duration 2 ./wakers deadlock");
	assert_contains(rows("--wait lock --longer-than 1.5s -s caller"), "off-cpu,take_both,2,");
}

TEST(a_frame_of_no_fixed_size_is_not_guessed_at)
{
	need_ptrace();
	build_program("wakers", "-fno-omit-frame-pointer");
	shell(RECORD "--sampler ptrace ./wakers naps");

	const char *stacks = folded("--event off-cpu");

	assert_true(weight_of(stacks, "_start;main;nap_in_frame") > 0.1e9);
	// The C library may have saved the frame pointer, or else the callers are not known.
	assert_between(weight_of(stacks, "_start;main;nap_on_array") +
			       weight_of(stacks, "wakers;[truncated];nap_on_array") -
			       weight_of(stacks, "nap_on_array"),
		       0, 0);
	assert_contains(shell("$HWPROF report -s waker").err, "the trace has no wakers");
}

TEST(sampled_short_waits_keep_their_totals_and_hide_no_long_one)
{
	prepare();
	skip_unless("grep -q sched_exit_tp /proc/kallsyms", "sched_exit_tp (Linux 6.16)");
	double truth = atof(shell(RECORD "./wakers often").out);
	const char *options = "--wait sleep -s caller --focus frequent_nap";

	assert_between(weight_of(folded("--event off-cpu"), "") / truth, 0.7, 1.3);
	assert_between(atof(strchr(report_rows(options, "caller", "waits"), '=') + 1), 7000, 13000);
	if (truth < 2e9) // On a crowded machine they may not have been frequent.
		assert_true(atof(strchr(report_rows(options, "caller", "samples"), '=') + 1) <
			    6000);
	assert_string_equal(
		report_rows("--wait sleep -s caller --focus rare_nap", "caller", "waits"),
		"rare_nap=5");
}

TEST(top_shows_a_wait_while_it_lasts)
{
	prepare();
	assert_contains(shell("$HWPROF top --off-cpu --interval 0.5 ./wakers deadlock | timeout 20 "
			      "grep -m1 'lock .*take_both'")
				.out,
			"wakers");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(each_wait_has_its_kind_and_waker),
		IN_SCRATCH(wakers_are_found_in_a_pid_namespace),
		IN_SCRATCH(a_waker_outside_the_recording_has_its_stack_and_no_more),
		IN_SCRATCH(threads_that_were_already_waiting_have_whole_stacks),
		IN_SCRATCH(so_have_they_for_the_unprivileged_sampler),
		IN_SCRATCH(a_wait_that_never_ends_is_one_wait),
		IN_SCRATCH(a_frame_of_no_fixed_size_is_not_guessed_at),
		IN_SCRATCH(sampled_short_waits_keep_their_totals_and_hide_no_long_one),
		IN_SCRATCH(top_shows_a_wait_while_it_lasts),
	};

	return RUN_TESTS(tests, argc, argv);
}
