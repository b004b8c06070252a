// A timer signal interrupts a spin loop and the handler does all the work.
#include <signal.h>
#include <sys/time.h>

#include "../../programs/burn.h"

static volatile sig_atomic_t done;

static FRAME void leaf(void)
{
	BURN(600);
}

static FRAME void handler(int sig)
{
	(void)sig;
	leaf();
	done = 1;
}

static FRAME void interrupted(void)
{
	setitimer(ITIMER_VIRTUAL, &(struct itimerval){ .it_value.tv_usec = 1000 }, NULL);
	while (!done) {
	}
}

int main(void)
{
	sigaction(SIGVTALRM, &(struct sigaction){ .sa_handler = handler }, NULL);
	interrupted();
	return 0;
}
