// Exported functions with a local one between them, and one that has several names.
#include <stdio.h>

#include "burn.h"

int first(int x);
int last(int x);

FRAME int first(int x)
{
	return x * 3;
}

static FRAME int between(int x)
{
	return puts("x") + x;
}

FRAME int last(int x)
{
	return between(x) + 1;
}

int first_too(int x) __attribute__((alias("first")));
static int f(int x) __attribute__((alias("first"), used));
