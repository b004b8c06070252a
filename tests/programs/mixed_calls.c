// One function is both inlined and called, one calls itself, and two call each other. A second
// thread does the same.
#include <pthread.h>
#include <stdlib.h>

#include "burn.h"

static inline __attribute__((always_inline)) void mix(void)
{
	SPIN(300000);
}

static void (*volatile mix_by_pointer)(void) = mix;

static FRAME void inlines_mix(void)
{
	FOR_MS(30) mix();
}

static FRAME void calls_mix(void)
{
	FOR_MS(30) mix_by_pointer();
}

static long fib(int n)
{
	return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

static FRAME void term(int depth);

static FRAME void expression(int depth)
{
	BURN(2);
	if (depth)
		term(depth - 1);
	NO_TAIL();
}

static FRAME void term(int depth)
{
	FOR_MS(2)
	{
		void *block = calloc(1, 100000);

		KEEP(block);
		free(block);
	}
	expression(depth);
	NO_TAIL();
}

static void *work(void *unused)
{
	static volatile int size = 22;

	inlines_mix();
	calls_mix();
	FOR_MS(30) KEEP(fib(size));
	expression(5);
	return unused;
}

int main(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, work, NULL);
	work(NULL);
	return pthread_join(thread, NULL);
}
