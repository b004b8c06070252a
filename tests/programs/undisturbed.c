// Does one thing that a tracer could disturb, and exits 0 if nothing did. Usage: undisturbed WHAT
#ifndef _GNU_SOURCE
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#endif
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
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
	};

	for (size_t i = 0; argc == 2 && i < sizeof(scenarios) / sizeof(*scenarios); i++) {
		if (strcmp(argv[1], scenarios[i].name) == 0)
			return scenarios[i].run();
	}
	return 2;
}
