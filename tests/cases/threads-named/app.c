// Two concurrent named threads share one leaf, two to one.
#include <pthread.h>

#include "../../programs/burn.h"

static FRAME void leaf(int ms)
{
	BURN(ms);
}

static FRAME void *run_alpha(void *arg)
{
	pthread_setname_np(pthread_self(), "alpha");
	leaf(400);
	return arg;
}

static FRAME void *run_beta(void *arg)
{
	pthread_setname_np(pthread_self(), "beta pool 1");
	leaf(200);
	return arg;
}

int main(void)
{
	pthread_t a, b;
	if (pthread_create(&a, NULL, run_alpha, NULL) || pthread_create(&b, NULL, run_beta, NULL))
		return 1;
	return pthread_join(a, NULL) || pthread_join(b, NULL);
}
