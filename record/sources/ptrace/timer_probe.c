#include "record/sources/ptrace/timer_probe.h"

#include <signal.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "record/sources/ptrace/timers.h"

#define TIMEOUT (500 * NS_PER_MS)

enum {
	PROBE_COUNT = 3,
	READ_SIZE = 1 << 19
};

static void do_nothing(int number)
{
	(void)number;
}

// The thread spends all but a thousandth of its time in the call, so that is where a tick finds it.
// glibc may answer getrandom without the kernel.
static bool reads_survive(timer_t timer, void *buffer)
{
	uint64_t deadline = clock_ns(CLOCK_THREAD_CPUTIME_ID) + TIMEOUT;
	struct itimerspec left = { .it_value.tv_nsec = 50 * NS_PER_US };

	timer_settime(timer, 0, &left, NULL);
	while (left.it_value.tv_nsec) {
		if (syscall(SYS_getrandom, buffer, READ_SIZE, GRND_INSECURE) != READ_SIZE ||
		    clock_ns(CLOCK_THREAD_CPUTIME_ID) > deadline)
			return false;
		timer_gettime(timer, &left);
	}
	return true;
}

bool timer_probe_passes(void)
{
	AUTO(free) void *buffer = mem_zalloc(READ_SIZE);
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGURG };
	struct sigaction action;
	sigset_t urgent, mask;
	timer_t timer;
	int survived = 0;

	if (timer_create(OWN_TICK_CLOCK, &event, &timer))
		return false;
	sigemptyset(&urgent);
	sigaddset(&urgent, SIGURG);
	sigaction(SIGURG, &(struct sigaction){ .sa_handler = do_nothing }, &action);
	sigprocmask(SIG_UNBLOCK, &urgent, &mask);
	while (survived < PROBE_COUNT && reads_survive(timer, buffer))
		survived++;
	timer_delete(timer);
	sigprocmask(SIG_SETMASK, &mask, NULL);
	sigaction(SIGURG, &action, NULL);
	return survived == PROBE_COUNT;
}
