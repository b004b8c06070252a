// The kernel's stack copy stops at the first page that was never faulted in.
// A new thread guarantees that the buffer's pages are untouched.
#include <pthread.h>

#include "../../programs/burn.h"

static FRAME void leaf(void)
{
	BURN(600);
}

static FRAME void holder(void)
{
	char unused[20000];
	leaf();
	KEEP(unused);
}

static FRAME void *thread_main(void *arg)
{
	holder();
	return arg;
}

int main(void)
{
	pthread_t t;
	return pthread_create(&t, NULL, thread_main, NULL) || pthread_join(t, NULL);
}
