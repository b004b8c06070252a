#include <pthread.h>
#include <unistd.h>

#include "../../programs/burn.h"

static FRAME void before(void)
{
	BURN(100);
}

static FRAME void *replace(void *unused)
{
	before();
	execl("./plain", "plain", NULL);
	return unused;
}

int main(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, replace, NULL);
	pthread_join(thread, NULL);
	return 1;
}
