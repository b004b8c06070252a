// threads COUNT: that many threads, all alive at once, each of which works for three milliseconds.
#include <err.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

static void *work(void *barrier)
{
	struct timespec used = { 0 };

	pthread_barrier_wait(barrier);
	while (used.tv_nsec < 3000000) {
		for (volatile int i = 0; i < 20000; i++)
			continue;
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	int count = argc == 2 ? atoi(argv[1]) : 0;
	pthread_barrier_t barrier;

	if (count < 1)
		errx(2, "usage: threads COUNT");

	pthread_t *threads = calloc(count, sizeof(*threads));

	pthread_barrier_init(&barrier, NULL, count);
	for (int i = 0; i < count; i++) {
		if (pthread_create(&threads[i], NULL, work, &barrier))
			errx(1, "cannot start thread %d", i);
	}
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	free(threads);
	return 0;
}
