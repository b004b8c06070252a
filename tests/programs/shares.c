// Spends 60%, 30% and 10% of its CPU time in three functions: one on a thread, one in a child.
// Usage: shares [MILLISECONDS [STATUS]]
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

static FRAME void sixty(long total)
{
	BURN(total * 6 / 10);
}

static FRAME void *thirty(void *total)
{
	BURN(*(long *)total * 3 / 10);
	return NULL;
}

static FRAME void ten(long total)
{
	BURN(total / 10);
}

int main(int argc, char **argv)
{
	long total = argc > 1 ? atol(argv[1]) : 500;
	pthread_t thread;

	if (!fork()) {
		ten(total);
		_exit(0);
	}
	pthread_create(&thread, NULL, thirty, &total);
	sixty(total);
	pthread_join(thread, NULL);
	wait(NULL);
	return argc > 2 ? atoi(argv[2]) : 0;
}
