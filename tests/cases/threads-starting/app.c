// glibc has no unwind data for the system call that both the parent and the child return from.
#include <pthread.h>

#include "../../programs/burn.h"

static FRAME void *do_nothing(void *argument)
{
	return argument;
}

static FRAME void start_threads(void)
{
	pthread_t thread;

	FOR_MS(150)
	{
		if (!pthread_create(&thread, NULL, do_nothing, NULL))
			pthread_join(thread, NULL);
	}
}

int main(void)
{
	start_threads();
	return 0;
}
