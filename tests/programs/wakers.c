// Threads that wait for known others, for known times. Usage: wakers SCENARIO
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "burn.h"

static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both;

static FRAME void *take_first(void *unused)
{
	pthread_mutex_lock(&first);
	pthread_mutex_unlock(&first);
	NO_TAIL();
	return unused;
}

static FRAME void release_lock(void)
{
	usleep(100000);
	pthread_mutex_unlock(&first);
	NO_TAIL();
}

static FRAME void write_byte(int fd)
{
	usleep(100000);
	if (write(fd, "", 1) != 1)
		abort();
}

static FRAME int read_byte(int fd)
{
	char byte;

	return read(fd, &byte, 1) != 1;
}

// 100 ms each for a lock, a pipe, a poll and a child.
static int wait_for_each(void)
{
	pthread_t thread;
	int ends[2];

	pthread_mutex_lock(&first);
	pthread_create(&thread, NULL, take_first, NULL);
	release_lock();
	pthread_join(thread, NULL);
	if (pipe(ends))
		return 1;
	if (!fork()) {
		write_byte(ends[1]);
		write_byte(ends[1]);
		usleep(100000);
		_exit(0);
	}
	return read_byte(ends[0]) || poll(&(struct pollfd){ ends[0], POLLIN, 0 }, 1, -1) != 1 ||
	       wait(NULL) < 0;
}

static FRAME void *take_both(void *is_reversed)
{
	pthread_mutex_lock(is_reversed ? &second : &first);
	pthread_barrier_wait(&both);
	pthread_mutex_lock(is_reversed ? &first : &second);
	NO_TAIL();
	return NULL;
}

// The main thread polls, and would see any disturbance.
static int deadlock(void)
{
	pthread_t thread;

	pthread_barrier_init(&both, NULL, 2);
	pthread_create(&thread, NULL, take_both, NULL);
	pthread_create(&thread, NULL, take_both, &thread);
	printf("%p %p\n", (void *)&first, (void *)&second);
	fflush(stdout);
	return poll(NULL, 0, 30000);
}

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static FRAME void rare_nap(void)
{
	usleep(20000);
	NO_TAIL();
}

static FRAME void frequent_nap(void)
{
	usleep(1);
	NO_TAIL();
}

// Prints how long its naps took. Its CPU time is not taken off: that is mostly the
// context switches, which belong to the waits.
static int nap_often(void)
{
	long long start = now();

	for (int i = 0; i < 10000; i++) {
		if (i % 2000 == 1999)
			rare_nap();
		frequent_nap();
	}
	printf("%lld\n", now() - start);
	return 0;
}

// Its frame has no fixed size.
static FRAME void nap_on_array(int size)
{
	volatile char array[size];

	array[0] = 0;
	usleep(200000 + array[0]);
	NO_TAIL();
}

static FRAME void nap_in_frame(void)
{
	usleep(200000);
	NO_TAIL();
}

int main(int argc, char **argv)
{
	if (strcmp(argv[1], "each") == 0)
		return wait_for_each();
	if (strcmp(argv[1], "deadlock") == 0)
		return deadlock();
	if (strcmp(argv[1], "often") == 0)
		return nap_often();
	if (strcmp(argv[1], "read") == 0)
		return read_byte(open("fifo", O_RDWR));
	if (strcmp(argv[1], "write") == 0) {
		write_byte(open("fifo", O_WRONLY));
		return sleep(20); // Its code is read afterwards.
	}
	nap_in_frame();
	nap_on_array(argc * 100);
	NO_TAIL();
	return 0;
}
