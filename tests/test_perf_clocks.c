// The perf clocks with which the library samples between ticks. An ordinary user gets them for
// Python and all that it starts, so each program here is started by Python.
#include "tests/support/stacks.h"

#define BY_PYTHON "/usr/bin/python3 -S -c 'import os, sys; os.execv(sys.argv[1], sys.argv[1:])' "

static void build_host(const char *name)
{
	need_root_and_paranoid(2);
	need_perf_events();
	need_ptrace();
	need_program("/usr/bin/python3");
	skip_unless("uname -v | grep -qv PREEMPT_RT", "a kernel that is not real-time");
	build_program(name, "-D_GNU_SOURCE -w -Wl,-z,now");
}

static struct outcome play(const char *program, const char *scenario)
{
	build_host(program);
	return shell(RECORD_AS_NOBODY BY_PYTHON "./%s %s", program, scenario);
}

// On the tick alone, nearly all its samples fall in one half.
TEST(a_program_in_step_with_the_tick_gets_its_true_shares)
{
	play("lockstep", "4000");

	const char *stacks = folded("");

	assert_between(weight_of(stacks, "first_half") / weight_of(stacks, "lockstep"), 0.35, 0.65);
	assert_between(weight_of(stacks, "lockstep") / 4e9, 0.9, 1.1);
}

TEST(time_in_the_kernel_keeps_its_share)
{
	double share = strtod(play("host_clock", "modes").out, NULL);
	const char *stacks = folded("");
	double total = weight_of(stacks, "host_clock");

	assert_between(weight_of(stacks, "in_the_kernel") / total, share - 0.1, share + 0.1);
	assert_between(total / 2e9, 0.9, 1.1);
}

TEST(no_system_call_is_interrupted)
{
	play("host_clock", "poll");
}

TEST(a_full_queue_of_signals_does_not_kill_and_the_tick_takes_over)
{
	play("host_clock", "no-room");
	assert_between(weight_of(folded(""), "work") / 0.5e9, 0.85, 1.1);
}

// The timer queues one. The clock would queue one for each tick of a second, if it had no limit.
TEST(a_thread_that_blocks_the_signal_queues_few)
{
	assert_between(strtod(play("host_clock", "blocked").out, NULL), 2, 130);
}

TEST(no_signal_follows_an_exec)
{
	play("host_clock", "exec");
}

TEST(the_program_runs_as_it_does_with_the_timer_alone)
{
	play("host_signals", "descriptors");
	shell(RECORD_AS_NOBODY BY_PYTHON "./host_signals stacks");
	shell(RECORD_AS_NOBODY BY_PYTHON "./host_signals libc-signals");
	shell(RECORD_AS_NOBODY BY_PYTHON "./host_signals seccomp");
	shell(RECORD_AS_NOBODY BY_PYTHON "./host_signals debugger");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(a_program_in_step_with_the_tick_gets_its_true_shares),
		IN_SCRATCH(time_in_the_kernel_keeps_its_share),
		IN_SCRATCH(no_system_call_is_interrupted),
		IN_SCRATCH(a_full_queue_of_signals_does_not_kill_and_the_tick_takes_over),
		IN_SCRATCH(a_thread_that_blocks_the_signal_queues_few),
		IN_SCRATCH(no_signal_follows_an_exec),
		IN_SCRATCH(the_program_runs_as_it_does_with_the_timer_alone),
	};

	return RUN_TESTS(tests, argc, argv);
}
