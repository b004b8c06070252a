#include "compare/children.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

#define TIME_TO_CLEAN_UP NS_PER_SECOND // Between SIGTERM and SIGKILL.

struct error *children_init(struct children *children)
{
	static const int ending[] = { SIGINT, SIGTERM, SIGHUP };
	struct sigaction action;
	sigset_t taken;

	*children = (struct children){ .all = { { .output.fd = -1 }, { .output.fd = -1 } } };
	sigemptyset(&taken);
	sigaddset(&taken, SIGCHLD);
	for (size_t i = 0; i < ARRAY_SIZE(ending); i++) {
		// As under nohup.
		if (!sigaction(ending[i], NULL, &action) && action.sa_handler != SIG_IGN)
			sigaddset(&taken, ending[i]);
	}
	signal(SIGCHLD, SIG_DFL); // If it were ignored, exit statuses would be discarded.
	sigprocmask(SIG_BLOCK, &taken, &children->inherited_mask);
	children->signals = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
	return children->signals < 0 ? error_system(errno, "cannot wait for signals") : NULL;
}

struct error *children_start(struct children *children, int (*run)(void *context), void *context)
{
	struct child *child = &children->all[children->count];
	SCOPED(fd_close) int writing = -1;

	output_tail_deinit(&child->output);
	TRY(output_tail_open(&child->output, &writing));
	fflush(NULL);

	pid_t pid = fork();

	if (pid < 0)
		return error_system(errno, "cannot start a process");
	if (!pid) {
		setsid();
		prctl(PR_SET_PDEATHSIG, SIGTERM);
		sigprocmask(SIG_SETMASK, &children->inherited_mask, NULL);
		output_tail_enter(&child->output, writing);
		dup2(STDERR_FILENO, STDOUT_FILENO);
		_exit(run(context));
	}
	child->pid = pid;
	children->count++;
	return NULL;
}

// Sleeps until something happens, and keeps what was printed. False after Ctrl-C or the like.
static bool await_event(struct children *children, uint64_t deadline)
{
	struct pollfd watched[MAX_CHILDREN + 1] = { { .fd = children->signals, .events = POLLIN } };
	uint64_t now = clock_ns(CLOCK_MONOTONIC), left = deadline - MIN(now, deadline);
	struct signalfd_siginfo signal;

	for (size_t i = 0; i < children->count; i++)
		watched[i + 1] = (struct pollfd){ children->all[i].output.fd, .events = POLLIN };
	poll(watched, children->count + 1, MIN(left / NS_PER_MS + 1, INT_MAX));
	for (size_t i = 0; i < children->count; i++)
		output_tail_read(&children->all[i].output);
	return read(children->signals, &signal, sizeof(signal)) <= 0 || signal.ssi_signo == SIGCHLD;
}

// Returns how many still run.
static size_t reap(struct children *children, const struct child **failed)
{
	size_t running = 0;
	int status;

	for (struct child *child = children->all; child < children->all + children->count;
	     child++) {
		if (child->pid && waitpid(child->pid, &status, WNOHANG) > 0) {
			child->pid = 0;
			child->status =
				WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
			output_tail_read(&child->output);
			if (child->status && !*failed)
				*failed = child;
		}
		running += child->pid != 0;
	}
	return running;
}

static void signal_all(const struct children *children, int number)
{
	for (size_t i = 0; i < children->count; i++) {
		pid_t pid = children->all[i].pid;

		if (pid && kill(-pid, number)) // It has no session yet.
			kill(pid, number);
	}
}

static void end_all(struct children *children)
{
	uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + TIME_TO_CLEAN_UP;
	const struct child *ignored = NULL;

	signal_all(children, SIGTERM);
	while (reap(children, &ignored)) {
		if (!await_event(children, deadline) || clock_ns(CLOCK_MONOTONIC) >= deadline) {
			signal_all(children, SIGKILL);
			deadline = UINT64_MAX;
		}
	}
	children->count = 0;
}

static enum children_end await_end(struct children *children, uint64_t deadline,
				   const struct child **failed)
{
	while (await_event(children, deadline)) {
		size_t running = reap(children, failed);

		if (*failed)
			return CHILDREN_FAILED;
		if (!running)
			return CHILDREN_SUCCEEDED;
		if (clock_ns(CLOCK_MONOTONIC) >= deadline)
			return CHILDREN_TIMED_OUT;
	}
	return CHILDREN_INTERRUPTED;
}

enum children_end children_wait(struct children *children, uint64_t deadline,
				const struct child **failed)
{
	*failed = NULL;

	enum children_end end = await_end(children, deadline, failed);

	end_all(children);
	return end;
}

void children_release_signals(struct children *children)
{
	end_all(children);
	sigprocmask(SIG_SETMASK, &children->inherited_mask, NULL);
}

void children_deinit(struct children *children)
{
	children_release_signals(children);
	for (size_t i = 0; i < MAX_CHILDREN; i++)
		output_tail_deinit(&children->all[i].output);
	fd_close(&children->signals);
}

void *shared_memory_create(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	return mem_check(memory == MAP_FAILED ? NULL : memory);
}

void shared_memory_destroy(void *memory, size_t size)
{
	if (memory)
		munmap(memory, size);
}
