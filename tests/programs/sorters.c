// Two threads that spend their time in the C library.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "burn.h"

static int compare(const void *a, const void *b)
{
	return strcmp(a, b);
}

static void *sort(void *argument)
{
	char words[300][16];

	FOR_MS(200)
	{
		for (int i = 0; i < 300; i++)
			snprintf(words[i], sizeof(words[i]), "%g", i * 7919 % 1009 / 7.0);
		qsort(words, 300, sizeof(words[0]), compare);
	}
	return argument;
}

int main(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, sort, NULL);
	sort(NULL);
	pthread_join(thread, NULL);
}
