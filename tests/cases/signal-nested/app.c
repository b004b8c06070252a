#include <signal.h>

#include "../../programs/burn.h"

static FRAME void leaf(void)
{
	BURN(200);
}

static FRAME void second(int number)
{
	leaf();
	KEEP(number);
}

static FRAME void first(int number)
{
	raise(SIGUSR2);
	KEEP(number);
}

int main(void)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = first }, NULL);
	sigaction(SIGUSR2, &(struct sigaction){ .sa_handler = second }, NULL);
	raise(SIGUSR1);
	return 0;
}
