// Built twice: as the program, and as a library that the dynamic linker starts before it.
#include <stdlib.h>

#include "../../programs/burn.h"

static FRAME void leaf(void)
{
	BURN(80);
}

static FRAME __attribute__((constructor)) void construct(void)
{
	leaf();
	NO_TAIL();
}

static FRAME __attribute__((destructor)) void destruct(void)
{
	leaf();
	NO_TAIL();
}

static FRAME void at_exit(void)
{
	leaf();
	NO_TAIL();
}

int main(void)
{
	return atexit(at_exit);
}
