// One hot line with an escape sequence in its text, in a function that calls two others.
#include <unistd.h>

#include "burn.h"

static FRAME void helper(void)
{
	NO_TAIL();
}

static FRAME void hot(void)
{
	helper();
	getppid();
	BURN(150); // ESCAPE
}

int main(void)
{
	hot();
	return 0;
}
