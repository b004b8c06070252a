// While the kernel returns from a handler, the program counter is just past the end of a function.
#include <signal.h>

#include "../../programs/burn.h"

static FRAME void handler(int number)
{
	KEEP(number);
}

int main(void)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler }, NULL);
	FOR_MS(300)
	{
		for (int i = 0; i < 1000; i++)
			raise(SIGUSR1);
	}
	return 0;
}
