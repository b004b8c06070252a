// Two functions with the same code, of which only `second` runs, and one function with aliases.
#include "burn.h"

#ifndef LINKAGE
#define LINKAGE
#endif

static volatile long count = 100000, result;

INLINE long step_of_first(long sum, long n)
{
	return sum * 31 + n;
}

INLINE long step_of_second(long sum, long n)
{
	return sum * 31 + n;
}

LINKAGE __attribute__((noinline)) long first(long n)
{
	long sum = 0;

	while (n--)
		sum = step_of_first(sum, n);
	return sum;
}

LINKAGE __attribute__((noinline)) long second(long n)
{
	long sum = 0;

	while (n--)
		sum = step_of_second(sum, n);
	return sum;
}

__attribute__((noinline)) long single(long n)
{
	return n * n + 7;
}

long single_too(long n) __attribute__((alias("single")));
long weak_single(long n) __attribute__((weak, alias("single")));
long internal_single(long n) __asm__("__single") __attribute__((alias("single")));

int main(int argc, char **argv)
{
	(void)argv;
	if (argc > 5)
		result = first(count) + single(count);
	FOR_MS(150)
	result = second(count);
	return 0;
}
