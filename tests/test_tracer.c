// The tracer, for the programs that cannot be sampled from inside: static ones, Go, and those that
// hwprof attaches to. None may notice it, whatever becomes of hwprof.
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "record/sources/ptrace/rate_limit.h"
#include "record/sources/ptrace/relay.h"
#include "record/sources/ptrace/remote_syscall.h"
#include "tests/support/needs.h"
#include "tests/support/stacks.h"

#define RECORD "\"$HWPROF\" record -q -g --sampler ptrace "
#define TRANSFERS "write writev send sendmsg sendfile recv recvmsg"
#define TIMEOUTS "epoll_wait sigtimedwait semtimedop io_getevents rcvtimeo sndtimeo handled"

// Shell functions. `await` repeats a command until it succeeds, and `tracer_of` waits for a
// process's tracer and prints it.
#define FUNCTIONS                                                                                \
	"await() { for try in $(seq 3000); do \"$@\" && return; sleep 0.01; done; exit 1; }; "   \
	"tracer_of() { await awk '/^TracerPid/ { if (!$2) exit 1; print $2 }' /proc/$1/status; " \
	"}; "

static void build_static(const char *name)
{
	need_ptrace();
	build_program(name, "-static");
}

TEST(ignored_signals_change_no_result_and_no_timeout)
{
	build_static("woken");
	assert_string_equal(shell(RECORD "./woken " TRANSFERS " " TIMEOUTS).out, "done\n");
}

TEST(nor_do_they_in_an_attached_program)
{
	need_attaching();
	build_static("woken");
	assert_string_equal(
		shell("./woken attached " TRANSFERS " " TIMEOUTS " & " RECORD "-p $!").out,
		"done\n");
}

TEST(a_call_that_cannot_be_finished_is_named)
{
	build_static("woken");
	assert_contains(shell(RECORD "./woken recvmmsg").err, "may have returned early");
}

// Runs the commands while a program, woken by an ignored signal, is in the second call of a write.
static const char *finish_write_after(const char *commands)
{
	need_attaching();
	need_program("python3");
	return shell(FUNCTIONS
		     "mkfifo pipe; python3 -c 'import os, time\n"
		     "while not os.path.exists(\"begin\"): time.sleep(0.01)\n"
		     "data = os.urandom(1 << 20); open(\"sent\", \"wb\").write(data)\n"
		     "exit(os.write(1, data) != len(data))' > pipe & program=$!; exec 3< "
		     "pipe; " RECORD
		     "-p $program & recorder=$!; tracer=$(tracer_of $program); touch begin; "
		     "dd bs=1 count=1 <&3 > received; "
		     "await grep -q 'pipe_write' /proc/$program/wchan; sleep 0.05; "
		     "before=$(cat /proc/$program/syscall); kill -WINCH $program; "
		     "await sh -c \"grep -v running /proc/$program/syscall | grep -qv '$before'\"; "
		     "%s; wait $recorder; await grep -q 'TracerPid:.0' /proc/$program/status; "
		     "cat <&3 >> received; wait $program && cmp sent received && echo whole",
		     commands)
		.out;
}

TEST(a_write_is_finished_after_the_recording_has_ended)
{
	assert_string_equal(finish_write_after("kill $recorder"), "whole\n");
}

TEST(a_write_is_finished_after_the_tracer_is_killed)
{
	assert_string_equal(finish_write_after("kill -KILL $tracer $recorder"), "whole\n");
}

// Keeps a sum in integer and in floating-point registers, until it is told to compare them.
static _Noreturn void count_until(const atomic_bool *is_enough)
{
	uint64_t count = 0;
	double sum = 0;
	sigset_t mask;

	for (; !*is_enough; count++)
		sum += 1;
	sigprocmask(SIG_SETMASK, NULL, &mask);
	_exit(sum != count || sigismember(&mask, SIGUSR1));
}

static uint64_t own_vdso_end(void)
{
	return strtoull(shell("awk -F '[- ]' '/vdso/ { print $2 }' /proc/%d/maps", getpid()).out,
			NULL, 16);
}

// Stops a seized thread, and makes it call getpid. True if the result is right.
static bool begin_remote_getpid(struct remote_syscall *call, struct tracee *tracee)
{
	tracee_interrupt(tracee);
	waitpid(tracee->key, NULL, 0);
	return !remote_syscall_begin(call, tracee, 0) &&
	       remote_syscall_call(call, &(struct stops){ 0 },
				   (struct system_call){ .number = SYS_getpid }, NULL,
				   0) == tracee->key;
}

TEST(a_thread_that_is_left_in_a_remote_call_restores_itself)
{
	need_ptrace();
	atomic_bool *is_enough =
		mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct traced_process process = { .vdso_end = own_vdso_end() };
	struct tracee tracee = { .key = fork(), .process = &process };
	struct remote_syscall call;
	int status, right_results = 0;

	if (!tracee.key)
		count_until(is_enough);
	for (int round = 0; round < 5; round++) {
		usleep(5000);
		ptrace(PTRACE_SEIZE, tracee.key, 0, PTRACE_O_TRACESYSGOOD);
		right_results += begin_remote_getpid(&call, &tracee);
		ptrace(PTRACE_DETACH, tracee.key, 0, 0);
	}
	*is_enough = true;
	assert_int_equal(waitpid(tracee.key, &status, 0), tracee.key);
	assert_int_equal(status, 0);
	assert_int_equal(right_results, 5);
}

#ifdef __x86_64__
static void do_nothing(int number)
{
	(void)number;
}

static _Noreturn void pause_once(void)
{
	signal(SIGUSR1, do_nothing);
	alarm(10);
	pause();
	_exit(errno != EINTR);
}

// The first round has no signal, so the call must start again.
TEST(a_handled_signal_during_a_remote_call_ends_a_pause)
{
	need_ptrace();
	struct traced_process process = { .vdso_end = own_vdso_end() };
	struct tracee tracee = { .key = fork(), .process = &process };
	struct remote_syscall call;
	int status;

	if (!tracee.key)
		pause_once();
	ptrace(PTRACE_SEIZE, tracee.key, 0, PTRACE_O_TRACESYSGOOD);
	for (int round = 0; round < 2; round++) {
		shell(FUNCTIONS "await grep -q '^State:.S' /proc/%d/status", tracee.key);
		assert_true(begin_remote_getpid(&call, &tracee));
		if (round)
			kill(tracee.key, SIGUSR1);
		remote_syscall_end(&call, &(struct stops){ 0 });
		ptrace(round ? PTRACE_DETACH : PTRACE_CONT, tracee.key, 0, 0);
	}
	assert_int_equal(waitpid(tracee.key, &status, 0), tracee.key);
	assert_int_equal(status, 0);
}
#endif

TEST(an_observation_arrives_whole_though_its_sender_is_stopped)
{
	const size_t size = 4 << 20; // More than a socket holds.
	AUTO(free) char *text = memset(mem_zalloc(size + 1), 'x', size);
	AUTO(free) uint8_t *buffer = relay_allocate_buffer();
	int ends[2];

	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
	pid_t sender = fork();

	if (!sender) {
		close(ends[0]);
		relay_send(&(struct relay){ ends[1], buffer },
			   &(struct observation){ .kind = OBSERVED_WARNING, .warning = text });
		_exit(0);
	}
	close(ends[1]);
	shell(FUNCTIONS "await grep -q '^State:.S' /proc/%d/status", sender);
	kill(sender, SIGSTOP);
	waitpid(sender, NULL, WUNTRACED);
	kill(sender, SIGCONT);

	const struct observation *received = relay_receive(&(struct relay){ ends[0], buffer });

	close(ends[0]);
	waitpid(sender, NULL, 0);
	assert_true(received && strcmp(received->warning, text) == 0);
}

// The program goes on until the file `enough` exists.
static void survives_kills(const char *program)
{
	need_attaching();
	shell(FUNCTIONS "%s & program=$!; for round in $(seq 12); do " RECORD
			"-p $program & tracer=$(tracer_of $program); sleep 0.0$((round %% 4)); "
			"if test $round -le 3; then kill -KILL $!; else kill -KILL $tracer $!; fi; "
			"await grep -q 'TracerPid:.0' /proc/$program/status; done; "
			"touch enough; wait $program",
	      program);
}

TEST(a_program_that_starts_threads_survives_any_kill)
{
	build_static("undisturbed");
	survives_kills("./undisturbed churn");
}

// Each goroutine ends with its thread, so the runtime keeps starting threads.
TEST(so_does_a_go_program)
{
	need_program("go");
	shell("echo 'package main; import (\"os\"; \"runtime\")\n"
	      "func main() { for { if _, err := os.Stat(\"enough\"); err == nil { return }\n"
	      "done := make(chan int); go func() { runtime.LockOSThread(); done <- 1 }(); <-done } "
	      "}' "
	      "> churn.go; GOCACHE=$PWD/go go build churn.go");
	survives_kills("./churn");
}

TEST(a_long_thread_among_brief_ones_is_sampled)
{
	build_static("undisturbed");
	shell(RECORD "./undisturbed mixed");
	assert_between(weight_of(folded(""), "lasting"), 0.36e9, 0.44e9);
}

TEST(a_child_made_with_clone_parent_is_sampled)
{
	build_static("undisturbed");
	shell(RECORD "./undisturbed clone-parent");
	assert_true(weight_of(folded(""), "work_in_sibling") > 0);
}

TEST(a_handler_gets_no_time_from_before_it_ran)
{
	build_static("undisturbed");
	shell(RECORD "./undisturbed own-timer");
	assert_between(weight_of(folded(""), "work_under_own_timer"), 0.18e9, 0.25e9);
	assert_between(share_of(folded(""), "on_own_timer"), 0, 0.1);
}

TEST(the_loss_of_the_tracer_is_said)
{
	need_attaching();
	build_static("undisturbed");
	assert_contains(shell(FUNCTIONS "./undisturbed told & program=$!; " RECORD
					"-p $program & await grep -q . /proc/$program/timers; "
					"kill -KILL $(tracer_of $program); touch begin; wait")
				.err,
			"was killed");
}

TEST(the_program_runs_on_while_the_recorder_is_stopped)
{
	need_attaching();
	build_static("undisturbed");
	shell(FUNCTIONS "./undisturbed told & program=$!; " RECORD "-p $program & recorder=$!; "
			"trap 'kill -CONT $recorder' EXIT; "
			"await sh -c '\"$HWPROF\" report 2>&1 | grep -q work_when_told'; "
			"kill -STOP $recorder; touch begin; await test -e finished; "
			"kill -CONT $recorder; wait $recorder; trap - EXIT");
	assert_true(weight_of(folded(""), "work_when_told") > 0.1e9);
}

TEST(the_program_runs_on_while_the_output_is_full)
{
	build_static("undisturbed");
	shell(FUNCTIONS
	      "mkfifo pipe; exec 3<> pipe; " RECORD "-o - ./undisturbed told >&3 & "
	      "dd bs=1 count=1 <&3; dd if=/dev/zero of=pipe bs=1 oflag=nonblock; sleep 1; "
	      "touch begin; await test -e finished; kill -KILL $!");
}

static void is_warned_until_told(const char *scenario, const char *warning)
{
	shell(FUNCTIONS "rm -f enough said; trap 'touch enough' EXIT; " RECORD
			"./undisturbed %s 2> said & "
			"await grep -q '%s' said; touch enough; wait $!",
	      scenario, warning);
}

TEST(a_slowdown_is_said_with_its_cause)
{
	build_static("undisturbed");
	is_warned_until_told("churn", "whenever it starts a thread");
	is_warned_until_told("raise", "whenever it gets a signal");
	assert_lacks(shell("touch begin; " RECORD "./undisturbed told").err, "slows");
}

TEST(the_program_keeps_room_for_its_own_timers)
{
	build_static("undisturbed");
	skip_unless("./undisturbed timers", "a user with few timers and pending signals");
	assert_contains(shell(RECORD "./undisturbed timers").err, "raise `ulimit -i`");
}

static void sample_for_a_second(struct rate_limit *limit, uint64_t *now, uint64_t cost)
{
	for (uint64_t end = *now + NS_PER_SECOND; *now < end;) {
		*now += rate_limit_period(limit);
		rate_limit_count(limit, rate_limit_period(limit), cost, *now, NULL);
	}
}

TEST(a_lowered_rate_rises_again)
{
	struct rate_limit limit;

	rate_limit_init(&limit, &(struct record_settings){ 0 });

	uint64_t now = limit.window_start, full_rate = rate_limit_frequency(&limit);

	sample_for_a_second(&limit, &now, 5 * NS_PER_MS);
	assert_between(rate_limit_frequency(&limit), 5, 10);
	sample_for_a_second(&limit, &now, 20 * NS_PER_US);
	assert_int_equal(rate_limit_frequency(&limit), full_rate);
}

TEST(short_commands_get_their_true_shares)
{
	double often, seldom;

	build_static("undisturbed");
	assert_int_equal(sscanf(shell("ln undisturbed often; ln undisturbed seldom; " RECORD
				      "./undisturbed commands")
					.out,
				"%lf %lf", &often, &seldom),
			 2);
	assert_between(weight_of(folded(""), "often") / often, 0.85, 1.1);
	assert_between(weight_of(folded(""), "seldom") / seldom, 0.85, 1.1);
}

TEST(short_threads_count_at_a_low_rate_too)
{
	const uint64_t period = 40 * NS_PER_MS, count = 2000;
	struct program_balance balance = { 0 };
	uint64_t weight = 0;

	for (uint64_t i = 0; i < count; i++) {
		struct thread_account thread = { 0 };

		if (i % 100 == 0)
			weight += weigh_sample(&thread, &balance, NS_PER_MS / 2, period);
		weight += weigh_end(&thread, &balance, NS_PER_MS, period);
	}
	assert_between(weight, 0.9 * count * NS_PER_MS, count * NS_PER_MS);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(ignored_signals_change_no_result_and_no_timeout),
		IN_SCRATCH(nor_do_they_in_an_attached_program),
		IN_SCRATCH(a_call_that_cannot_be_finished_is_named),
		IN_SCRATCH(a_write_is_finished_after_the_recording_has_ended),
		IN_SCRATCH(a_write_is_finished_after_the_tracer_is_killed),
		IN_SCRATCH(a_thread_that_is_left_in_a_remote_call_restores_itself),
#ifdef __x86_64__
		IN_SCRATCH(a_handled_signal_during_a_remote_call_ends_a_pause),
#endif
		IN_SCRATCH(an_observation_arrives_whole_though_its_sender_is_stopped),
		IN_SCRATCH(a_program_that_starts_threads_survives_any_kill),
		IN_SCRATCH(so_does_a_go_program),
		IN_SCRATCH(a_long_thread_among_brief_ones_is_sampled),
		IN_SCRATCH(a_child_made_with_clone_parent_is_sampled),
		IN_SCRATCH(a_handler_gets_no_time_from_before_it_ran),
		IN_SCRATCH(the_loss_of_the_tracer_is_said),
		IN_SCRATCH(the_program_runs_on_while_the_recorder_is_stopped),
		IN_SCRATCH(the_program_runs_on_while_the_output_is_full),
		IN_SCRATCH(a_slowdown_is_said_with_its_cause),
		IN_SCRATCH(the_program_keeps_room_for_its_own_timers),
		IN_SCRATCH(a_lowered_rate_rises_again),
		IN_SCRATCH(short_commands_get_their_true_shares),
		IN_SCRATCH(short_threads_count_at_a_low_rate_too),
	};

	return RUN_TESTS(tests, argc, argv);
}
