// Does what the signals of a perf clock could disturb. Usage: host_clock SCENARIO
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../preload/kernel.h" // For calls that the library is not to see.
#include "burn.h"
#include "scenario.h"

static FRAME void work(int milliseconds)
{
	BURN(milliseconds);
}

// With no time to wait, poll still fails if a signal comes during it.
static void poll_often(void)
{
	FOR_MS(500)
	{
		for (int i = 0; i < 1000; i++) {
			SPIN(200);
			CHECK(poll(NULL, 0, 0) == 0);
		}
	}
}

static FRAME void in_user_code(long rounds)
{
	SPIN(rounds);
}

static FRAME void in_the_kernel(size_t size)
{
	static char bytes[1 << 20];

	CHECK(syscall(SYS_getrandom, bytes, size, 0) == (long)size);
}

// Changes between the two at random moments, far more often than the tick. Prints the kernel's
// share.
static void alternate_modes(void)
{
	long start = CPU_US(), kernel_time = 0;

	FOR_MS(2000)
	{
		in_user_code(random() % 500000);

		long before = CPU_US();

		in_the_kernel(random() % 200000);
		kernel_time += CPU_US() - before;
	}
	long total = CPU_US() - start;

	printf("%f\n", (double)kernel_time / total);
}

static void leave_no_room_for_signals(void)
{
	struct sigaction action;
	int status;

	work(100);
	CHECK(setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){ 0 }) == 0);
	work(400);
	CHECK(sigaction(SIGIO, NULL, &action) == 0 && action.sa_handler == SIG_DFL);
	if (!fork())
		_exit(raise(SIGIO));
	CHECK(wait(&status) > 0 && WIFSIGNALED(status) && WTERMSIG(status) == SIGIO);
}

// Prints how many signals were queued meanwhile.
static void block_all_signals(void)
{
	const uint64_t all = UINT64_MAX;
	int queued = 0;

	work(200);
	KERNEL(rt_sigprocmask, SIG_BLOCK, (long)&all, 0, sizeof(all));
	work(1000);
	while (syscall(SYS_rt_sigtimedwait, &all, NULL, &(struct timespec){ 0 }, sizeof(all)) > 0)
		queued++;
	printf("%d\n", queued);
}

static void work_briefly(void)
{
	work(100);
}

// The next program has neither the library nor the tracer, so the signal would kill it.
static void exec_unseen(void)
{
	char *arguments[] = { "/proc/self/exe", "work", NULL };

	work_briefly();
	CHECK(KERNEL(execve, (long)arguments[0], (long)arguments, 0) == 0);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "poll", poll_often },
		{ "modes", alternate_modes },
		{ "no-room", leave_no_room_for_signals },
		{ "blocked", block_all_signals },
		{ "work", work_briefly },
		{ "exec", exec_unseen },
		{ 0 },
	};

	return play_scenario(scenarios, argc > 1 ? argv[1] : NULL);
}
