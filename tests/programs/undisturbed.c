// Does one thing that a tracer could disturb, and exits 0 if nothing did. Usage: undisturbed WHAT
#ifndef _GNU_SOURCE
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#endif
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

static FRAME void work(void)
{
	BURN(600);
}

// Alternates with work, so that ticks fall just before and just after the calls.
static int poll_often(void)
{
	int poller = epoll_create1(0);
	struct epoll_event event;

	for (int i = 0; i < 400; i++) {
		SPIN(500000);
		if (epoll_wait(poller, &event, 1, 1) != 0)
			return 1;
	}
	return 0;
}

// SIGCHLD is ignored by default, and wakes only a thread that is traced.
static int poll_while_child_ends(void)
{
	struct epoll_event event;

	if (!fork())
		_exit(usleep(100000));
	return epoll_wait(epoll_create1(0), &event, 1, 400);
}

static volatile sig_atomic_t received;

static void count(int number)
{
	(void)number;
	received++;
}

static int receive_own_signals(void)
{
	static const int numbers[] = { SIGURG, SIGPROF, SIGSEGV, SIGTRAP, SIGUSR1 };
	int sent = 0;

	for (size_t i = 0; i < sizeof(numbers) / sizeof(*numbers); i++) {
		signal(numbers[i], count);
		FOR_MS(60)
		{
			SPIN(50000);
			raise(numbers[i]);
			sent++;
		}
	}
	return received != sent;
}

static int block_everything(void)
{
	sigset_t all, pending;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, NULL);
	work();
	sigpending(&pending);
	return !sigisemptyset(&pending) || sigtimedwait(&all, NULL, &(struct timespec){ 0 }) >= 0;
}

static FRAME int block_even_more(void)
{
	uint64_t all = UINT64_MAX;

	syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, NULL, sizeof(all));
	FOR_MS(1000) SPIN(100000000);
	return 0;
}

// Each read stays in the kernel for several ticks.
static FRAME int read_long(void)
{
	enum {
		SIZE = 32 << 20
	};
	char *buffer = malloc(SIZE);
	int fd = open("/dev/urandom", O_RDONLY);

	FOR_MS(1000)
	{
		if (read(fd, buffer, SIZE) != SIZE)
			return 1;
	}
	return 0;
}

static FRAME void *brief(void *unused)
{
	BURN(1);
	return unused;
}

// Also fails if the timers of the ended threads were left behind.
static int start_many_threads(void)
{
	pthread_t thread;
	char timers[4096];

	for (int i = 0; i < 1500; i++) {
		if (pthread_create(&thread, NULL, brief, NULL) || pthread_join(thread, NULL))
			return 1;
	}
	return read(open("/proc/self/timers", O_RDONLY), timers, sizeof(timers)) > 1000;
}

static int map_much(void)
{
	for (int i = 0; i < 8000; i++)
		KEEP(mmap(NULL, 4096, i % 2 ? PROT_READ : PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS,
			  -1, 0));
	BURN(1500);
	return 0;
}

// The parent sees its child stop, stay stopped, continue and exit.
static int control_a_job(void)
{
	pid_t child = fork();
	int stopped, continued, ended;

	if (!child) {
		BURN(50);
		raise(SIGSTOP);
		BURN(100);
		_exit(5);
	}
	waitpid(child, &stopped, WUNTRACED);
	usleep(300000);
	if (waitpid(child, &ended, WNOHANG))
		return 1;
	kill(child, SIGCONT);
	waitpid(child, &continued, WCONTINUED);
	waitpid(child, &ended, 0);
	return WSTOPSIG(stopped) != SIGSTOP || !WIFCONTINUED(continued) || WEXITSTATUS(ended) != 5;
}

static void *check_mask(void *expected)
{
	sigset_t mask;

	pthread_sigmask(SIG_SETMASK, NULL, &mask);
	return sigismember(&mask, SIGUSR1) ? NULL : expected;
}

// Goes on until the file `enough` exists.
static int start_threads_until_told(void)
{
	pthread_t thread;
	void *result;

	while (access("enough", F_OK)) {
		if (pthread_create(&thread, NULL, check_mask, &thread) ||
		    pthread_join(thread, &result) || result != &thread)
			return 1;
	}
	return 0;
}

static FRAME void *lasting(void *unused)
{
	BURN(100);
	return unused;
}

static int start_mostly_brief_threads(void)
{
	pthread_t thread;

	for (int i = 1; i <= 4 * 25; i++) {
		if (pthread_create(&thread, NULL, i % 25 ? check_mask : lasting, NULL) ||
		    pthread_join(thread, NULL))
			return 1;
	}
	return 0;
}

static int raise_signals_until_told(void)
{
	signal(SIGUSR1, count);
	while (access("enough", F_OK))
		raise(SIGUSR1);
	return 0;
}

static FRAME void on_own_timer(int number)
{
	(void)number;
}

// Its own timer fires on the same ticks as the sampler's.
static FRAME int work_under_own_timer(void)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
				  .sigev_signo = SIGPROF,
				  ._sigev_un._tid = gettid() };
	timer_t timer;

	signal(SIGPROF, on_own_timer);
	if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) ||
	    timer_settime(timer, 0, &(struct itimerspec){ { 0, 1000 }, { 0, 1000 } }, NULL))
		return 1;
	BURN(200);
	return 0;
}

// Works only once the file `begin` exists.
static int work_when_told(void)
{
	while (access("begin", F_OK))
		BURN(1);
	BURN(100);
	return creat("finished", 0600) < 0;
}

static void *meet_and_sleep(void *barrier)
{
	pthread_barrier_wait(barrier);
	pause();
	return NULL;
}

// It has as many threads as it may have timers, and needs half of those itself.
static int make_own_timers(void)
{
	enum {
		LIMIT = 200
	};
	pthread_barrier_t barrier;
	pthread_t thread;
	timer_t timer;

	setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){ LIMIT, LIMIT });
	pthread_barrier_init(&barrier, NULL, LIMIT + 1);
	for (int i = 0; i < LIMIT; i++)
		pthread_create(&thread, NULL, meet_and_sleep, &barrier);
	pthread_barrier_wait(&barrier);
	for (int i = 0; i < LIMIT / 2; i++) {
		if (timer_create(CLOCK_MONOTONIC, NULL, &timer))
			return 1;
	}
	return 0;
}

static int be_brief(void)
{
	FOR_MS(1) SPIN(10000);
	return 0;
}

// Runs itself many times as `often`, and half as many as `seldom`. Prints the CPU time of each.
static int run_short_commands(void)
{
	static const char *const names[] = { "often", "seldom" };
	long times[2] = { 0 };

	for (int i = 0; i < 450; i++) {
		int which = i % 3 == 0, status;
		struct rusage usage;
		pid_t child = fork();

		if (!child)
			_exit(execl(names[which], names[which], "brief", NULL));
		if (wait4(child, &status, 0, &usage) < 0 || status)
			return 1;
		times[which] += usage.ru_utime.tv_usec + usage.ru_stime.tv_usec;
	}
	printf("%ld000 %ld000\n", times[0], times[1]);
	return 0;
}

static FRAME int work_in_sibling(void)
{
	long sibling = syscall(SYS_clone, CLONE_PARENT | SIGCHLD, 0, 0, 0, 0);

	if (!sibling)
		BURN(100);
	return sibling < 0;
}

// Its second child is a copy of the first, which an exec has given other addresses.
static int get_child_from_child(void)
{
	int first, second;

	if (!fork())
		_exit(execl("undisturbed", "undisturbed", "sibling", NULL));
	return wait(&first) < 0 || wait(&second) < 0 || first || second;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		int (*run)(void);
	} scenarios[] = {
		{ "poll", poll_often },
		{ "child", poll_while_child_ends },
		{ "signals", receive_own_signals },
		{ "blocked", block_everything },
		{ "raw-blocked", block_even_more },
		{ "reads", read_long },
		{ "threads", start_many_threads },
		{ "mappings", map_much },
		{ "job", control_a_job },
		{ "churn", start_threads_until_told },
		{ "mixed", start_mostly_brief_threads },
		{ "raise", raise_signals_until_told },
		{ "own-timer", work_under_own_timer },
		{ "told", work_when_told },
		{ "timers", make_own_timers },
		{ "brief", be_brief },
		{ "commands", run_short_commands },
		{ "sibling", work_in_sibling },
		{ "clone-parent", get_child_from_child },
	};

	for (size_t i = 0; argc == 2 && i < sizeof(scenarios) / sizeof(*scenarios); i++) {
		if (strcmp(argv[1], scenarios[i].name) == 0)
			return scenarios[i].run();
	}
	return 2;
}
