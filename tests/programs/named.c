// Spends some milliseconds in a function called NAME.
#include <stdlib.h>

#include "burn.h"

#ifndef NAME
#define NAME named
#endif

static FRAME void NAME(int ms)
{
	BURN(ms);
}

FRAME void run(int ms)
{
	NAME(ms);
	NO_TAIL();
}

int main(int argc, char **argv)
{
	run(argc > 1 ? atoi(argv[1]) : 0);
	return 0;
}
