// If short threads are missed, the main thread's share comes out too large.
#include <pthread.h>

#include "../../programs/burn.h"

static FRAME void short_leaf(void)
{
	FOR_MS(2) SPIN(30000); // In steps that are short even on a slow machine.
}

static FRAME void *short_thread(void *arg)
{
	short_leaf();
	return arg;
}

static FRAME void main_work(void)
{
	BURN(200);
}

int main(void)
{
	for (int batch = 0; batch < 100; batch++) {
		pthread_t t[3];
		for (int i = 0; i < 3; i++)
			if (pthread_create(&t[i], NULL, short_thread, NULL))
				return 1;
		for (int i = 0; i < 3; i++)
			pthread_join(t[i], NULL);
	}
	main_work();
	return 0;
}
