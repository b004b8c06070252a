// The ptrace sampler: that it counts right, and above all that it changes nothing. The programs are
// linked statically, so that they are traced.
#include "base/clock.h"
#include "record/sources/ptrace/weights.h"
#include "tests/support/service.h"
#include "tests/support/sketch.h"
#include "tests/support/stacks.h"

#define RECORD "\"$HWPROF\" record -g --sampler ptrace "
#define REFUSED "./refuse perf_event_open \"$HWPROF\" record -g "

// Returns what the recorder said.
static const char *undisturbed(const char *scenario)
{
	need_ptrace();
	build_program("undisturbed", "-static");
	return shell(RECORD "./undisturbed %s", scenario).err;
}

static double cpu_time(void)
{
	json_t *run = json_array_get(json_object_get(hwprof_json("info"), "runs"), 0);

	return json_member(run, "user_time") + json_member(run, "system_time");
}

TEST(threads_and_children_get_their_shares)
{
	need_ptrace();
	build_program("shares", "-static");
	assert_int_equal(try_shell(RECORD "./shares 2000 7").status, 7);
	assert_between(weight_of(folded(""), "shares;_start;main;sixty"), 1.08e9, 1.32e9);
	assert_between(weight_of(folded(""), "shares;thirty"), 0.5e9, 0.7e9);
	assert_between(weight_of(folded(""), "shares;_start;main;ten"), 0.14e9, 0.26e9);
	assert_contains(shell("\"$HWPROF\" report").out, "ptrace");
	assert_contains(shell("\"$HWPROF\" info").out, "ptrace");
	assert_lacks(report_rows("--sort syscall", "syscall", "samples"), "[none]");
}

// The sampler lowers its rate when samples take long, and then misses short threads. With real-time
// priority, other programs cannot hold it up.
TEST(very_short_threads_add_up_and_leave_no_timers)
{
	need_ptrace();
	need_real_time_priority();
	skip_if(is_sanitized(), "a build without sanitizers, which make samples slow");
	build_program("undisturbed", "-static");
	assert_lacks(shell("chrt --fifo 1 " RECORD "chrt --other 0 ./undisturbed threads").err,
		     "rate was lowered");
	assert_between(share_of(folded(""), "brief"), 0.7, 1);
	assert_between(weight_of(folded(""), "") / cpu_time(), 0.8, 1.1);
}

TEST(a_long_stretch_after_the_last_sample_is_not_dropped)
{
	const uint64_t period = 4 * NS_PER_MS;
	struct program_balance balance = { 0 };
	struct thread_account thread = { 0 };

	assert_int_equal(weigh_end(&thread, &balance, 90 * NS_PER_MS, period), 90 * NS_PER_MS);
	assert_int_equal(weigh_sample(&thread, &balance, 50 * NS_PER_MS, period), 50 * NS_PER_MS);
	assert_int_equal(weigh_end(&thread, &balance, 53 * NS_PER_MS, period), 0);
	assert_int_equal(weigh_end(&thread, &balance, 90 * NS_PER_MS, period), 40 * NS_PER_MS);
}

TEST(a_long_system_call_is_whole_and_goes_to_its_caller)
{
	undisturbed("reads");
	assert_between(weight_of(folded(""), "read_long;read") / cpu_time(), 0.9, 1.1);
}

TEST(no_byte_is_lost_in_a_pipe)
{
	need_ptrace();
	assert_string_equal(shell(RECORD "dd if=/dev/urandom bs=1M count=100 | wc -c").out,
			    "104857600\n");
	need_program("python3");
	assert_string_equal(shell(RECORD "python3 -u -c 'import sys\nfor i in range(100): "
					 "sys.stdout.write(\"x\" * 1000000)' | wc -c")
				    .out,
			    "100000000\n");
}

TEST(epoll_wait_sees_no_stray_interruption)
{
	undisturbed("poll");
	skip_unless("test $(uname -m) = x86_64", "x86-64, to hide an ignored signal");
	undisturbed("child");
}

TEST(the_programs_own_signals_arrive_and_no_others)
{
	undisturbed("signals");
}

TEST(a_thread_that_blocks_every_signal_is_sampled)
{
	undisturbed("blocked");
	assert_between(weight_of(folded(""), "work"), 0.5e9, 0.7e9);
	undisturbed("raw-blocked");
	assert_between(weight_of(folded(""), "block_even_more") / cpu_time(), 0.85, 1.1);
}

TEST(job_control_exec_and_status_behave)
{
	undisturbed("job");
	assert_int_equal(try_shell(RECORD "sh -c 'exec sh -c \"kill -TERM \\$$\"'").status, 143);
	assert_int_equal(try_shell(RECORD "./missing").status, 127);
	assert_string_equal(shell("echo in | " RECORD
				  "--repeat 2 sh -c 'cat; (sleep 0.2; echo late) &'; sleep 1")
				    .out,
			    "in\nlate\nlate\n");
}

TEST(ctrl_z_stops_both_and_fg_resumes_them)
{
	need_ptrace();
	need_program("script");
	need_program("bash");
	build_program("shares", "-static");
	shell("echo 'set -m; " RECORD "./shares 3000 7; echo stopped $?; fg; echo ended $?' > job");
	const char *screen = shell("{ for i in $(seq 300); do \"$HWPROF\" report 2>&1 | grep -q "
				   "sixty && break; sleep 0.05; done; "
				   "printf '\\032'; sleep 4; } | script -qec 'bash job' /dev/null")
				     .out;

	assert_contains(screen, "stopped 148");
	assert_contains(screen, "ended 7");
}

TEST(go_and_java_run_as_they_do_alone)
{
	need_ptrace();
	need_program("go");
	shell("echo 'package main; import (\"runtime\"; \"time\"); func spin() { for { } }\n"
	      "func main() { runtime.GOMAXPROCS(1); go spin(); for i := 0; i < 20; i++ { "
	      "time.Sleep(1); runtime.GC() } }' > spin.go; "
	      "GOCACHE=$PWD/go go build spin.go && timeout 60 " RECORD "./spin");
	assert_true(weight_of(folded(""), "main.spin") > 0);
	need_program("javac");
	shell("javac -d . \"$TESTS/programs/Hot.java\"");
	assert_string_equal(shell(RECORD "java Hot").out, shell("java Hot").out);
}

TEST(the_program_runs_on_if_hwprof_is_killed)
{
	need_ptrace();
	build_program("shares", "-static");
	build_program("secret", "-static");
	try_shell(RECORD "sh -c '(sleep 0.1; kill -KILL $PPID) & ./secret & ./shares 800 && wait "
			 "$! && touch done'; "
			 "for i in $(seq 300); do test -e done && break; sleep 0.1; done");
	shell("test -e done");
}

// ThreadSanitizer makes each sample so costly that the sampler takes too few to measure by.
static void need_quick_samples(void)
{
#ifdef __SANITIZE_THREAD__
	skip_if(true, "a build without ThreadSanitizer");
#endif
}

TEST(attaching_harms_nothing_and_leaves_no_timers)
{
	need_quick_samples();
	need_attaching();
	struct outcome outcome =
		with_service("./service", RECORD
			     "-p $service -- " RUN_JOB " && "
			     "cat /proc/$service/timers && grep TracerPid /proc/$service/status");

	assert_string_equal(outcome.out, "TracerPid:\t0\n");
	assert_old_thread_is_recorded(folded(""));
	assert_new_thread_is_recorded(folded(""));
}

TEST(blocked_time_is_seen_without_stopping_anything)
{
	need_ptrace();
	build_program("waits", "-static");
	shell(RECORD "--off-cpu ./waits naps");
	assert_between(weight_of(folded("--event off-cpu"), "clock_nanosleep"), 0.72e9, 0.9e9);
	skip_unless("test $(uname -m) = x86_64",
		    "x86-64, where a leaf's return address is on the stack");
	assert_between(weight_of(folded("--event off-cpu"), "long_nap"), 0.54e9, 0.68e9);
	shell(RECORD "--off-cpu ./waits kinds");
	assert_contains(report_rows("--event off-cpu --sort wait", "wait", "samples"),
			"child or join=");
}

TEST(a_costly_program_is_sampled_less_often)
{
	need_quick_samples();
	assert_contains(undisturbed("mappings"), "rate was lowered");
	assert_between(weight_of(folded(""), "") / cpu_time(), 0.75, 1.15);
}

TEST(refused_perf_events_fall_back_to_ptrace_with_a_warning)
{
	need_ptrace();
	build_program("refuse", "-static");
	build_program("shares", "-static");
	const char *said = shell(REFUSED "-q ./shares").err;

	assert_contains(said, "sampling with ptrace, so with no kernel frames");
	assert_contains(said, "seccomp");
	assert_true(weight_of(folded(""), "main;sixty") > 0);
	assert_int_equal(try_shell(REFUSED "--sampler perf true").status, 125);
	assert_int_equal(try_shell(REFUSED "-e page-faults true").status, 125);
	assert_contains(try_shell(REFUSED "-p $$").err, "try `--sampler ptrace`");
	assert_int_equal(try_shell(RECORD "-e cycles true").status, 2);
	assert_contains(try_shell("./refuse ptrace " REFUSED "./shares").err,
			"seccomp filter forbids ptrace");
}

TEST(seccomp_another_tracer_and_setuid_are_explained)
{
	need_ptrace();
	build_program("refuse", "-static");
	build_program("shares", "-static");
	assert_contains(shell(RECORD "./refuse timer_create true").err, "its own seccomp filter");
	assert_contains(
		try_shell(RECORD "-o outer ./refuse perf_event_open " RECORD "./shares").err,
		"already has it");
	need_root();
	assert_contains(shell("cp \"$HWPROF\" . && cp /bin/true privileged && chmod u+s privileged "
			      "&& setpriv --reuid=65534 --regid=65534 "
			      "--clear-groups ./hwprof record -o own --sampler ptrace "
			      "./refuse perf_event_open ./privileged")
				.err,
			"privileged is setuid");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(threads_and_children_get_their_shares),
		IN_SCRATCH(very_short_threads_add_up_and_leave_no_timers),
		IN_SCRATCH(a_long_stretch_after_the_last_sample_is_not_dropped),
		IN_SCRATCH(a_long_system_call_is_whole_and_goes_to_its_caller),
		IN_SCRATCH(no_byte_is_lost_in_a_pipe),
		IN_SCRATCH(epoll_wait_sees_no_stray_interruption),
		IN_SCRATCH(the_programs_own_signals_arrive_and_no_others),
		IN_SCRATCH(a_thread_that_blocks_every_signal_is_sampled),
		IN_SCRATCH(job_control_exec_and_status_behave),
		IN_SCRATCH(ctrl_z_stops_both_and_fg_resumes_them),
		IN_SCRATCH(go_and_java_run_as_they_do_alone),
		IN_SCRATCH(the_program_runs_on_if_hwprof_is_killed),
		IN_SCRATCH(attaching_harms_nothing_and_leaves_no_timers),
		IN_SCRATCH(blocked_time_is_seen_without_stopping_anything),
		IN_SCRATCH(a_costly_program_is_sampled_less_often),
		IN_SCRATCH(refused_perf_events_fall_back_to_ptrace_with_a_warning),
		IN_SCRATCH(seccomp_another_tracer_and_setuid_are_explained),
	};

	return RUN_TESTS(tests, argc, argv);
}
