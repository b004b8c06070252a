// Two leaf functions that run 90 and 30 million instructions, and never touch the stack.
#include "burn.h"

static FRAME void larger(long count)
{
	SPIN(count);
}

static FRAME void smaller(long count)
{
	SPIN(count);
}

static FRAME void caller(void)
{
	// A turn of the loop adds, compares and branches.
	larger(30000000);
	smaller(10000000);
	NO_TAIL();
}

int main(void)
{
	caller();
	return 0;
}
