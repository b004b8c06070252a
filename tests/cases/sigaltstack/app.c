// The handler runs on a sigaltstack, far from the frames it interrupted.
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
	static char alt[1 << 16];
	if (sigaltstack(&(stack_t){ .ss_sp = alt, .ss_size = sizeof alt }, NULL))
		return 1;
	sigaction(SIGVTALRM, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_ONSTACK },
		  NULL);
	interrupted();
	return 0;
}
