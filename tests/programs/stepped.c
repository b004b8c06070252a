// Passes through frames of many kinds between two stops, for a tracer to step through.
#include <alloca.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "burn.h"

static FRAME int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static FRAME int sort(int count)
{
	int *numbers = alloca(count * sizeof(*numbers));

	for (int i = 0; i < count; i++)
		numbers[i] = i * 7 % 5;
	qsort(numbers, count, sizeof(*numbers), compare); // Bound lazily, at this first call.
	return numbers[0];
}

static FRAME int realigned(int count)
{
	_Alignas(64) char aligned[64];
	char *varying = alloca(count);

	KEEP(aligned);
	KEEP(varying);
	return sort(count) + 1;
}

static FRAME int recurse(int depth)
{
	struct timespec now;
	int result = depth ? recurse(depth - 1) : realigned(6);

	clock_gettime(CLOCK_REALTIME_COARSE, &now);
	return result + (int)now.tv_nsec % 2;
}

int main(void)
{
	raise(SIGSTOP);
	int result = recurse(2);

	raise(SIGUSR1);
	return result;
}
