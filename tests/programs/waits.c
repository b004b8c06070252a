// Waits in known ways for known times. Usage: waits naps|kinds|trade ROUNDS MICROSECONDS
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

static FRAME void long_nap(void)
{
	for (int i = 0; i < 3; i++)
		usleep(200000);
	NO_TAIL();
}

static FRAME void short_nap(void)
{
	usleep(200000);
	NO_TAIL();
}

struct shared {
	pthread_mutex_t lock;
	int pipe[2];
};

// Lets the main thread out of a lock, a read and a join, 200 ms apart.
static FRAME void *release(void *argument)
{
	struct shared *shared = argument;

	short_nap();
	pthread_mutex_unlock(&shared->lock);
	short_nap();
	if (write(shared->pipe[1], "", 1) == 1)
		short_nap();
	return NULL;
}

static FRAME int wait_in_every_way(void)
{
	struct shared shared = { PTHREAD_MUTEX_INITIALIZER, { 0 } };
	pthread_t thread;
	char byte;

	if (pipe(shared.pipe) || pthread_mutex_lock(&shared.lock) ||
	    pthread_create(&thread, NULL, release, &shared) || pthread_mutex_lock(&shared.lock) ||
	    read(shared.pipe[0], &byte, 1) != 1 || pthread_join(thread, NULL))
		return 1;
	if (!fork()) {
		short_nap();
		_exit(0);
	}
	return wait(NULL) < 0;
}

// Two processes pass a byte back and forth, each blocking once a round.
static FRAME int trade(long rounds, long pause)
{
	int there[2], back[2];
	char byte = 0;

	if (pipe(there) || pipe(back))
		return 1;
	pid_t child = fork();

	for (long i = 0; i < rounds; i++) {
		if (child ? write(there[1], &byte, 1) + read(back[0], &byte, 1) != 2
			  : read(there[0], &byte, 1) != 1 || write(back[1], &byte, 1) != 1)
			return 1;
		if (child && pause)
			usleep(pause);
	}
	return 0;
}

int main(int argc, char **argv)
{
	if (argc == 4)
		return trade(atol(argv[2]), atol(argv[3]));
	if (strcmp(argv[1], "kinds") == 0)
		return wait_in_every_way();
	long_nap();
	short_nap();
	return 0;
}
