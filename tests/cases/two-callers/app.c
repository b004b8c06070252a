// Both callers leave the same bytes at the same addresses in the descend frames.
// Only the leaf, chosen through a global, reveals which caller is really there.
#include <string.h>

#include "../../programs/burn.h"

static void (*volatile leaf)(void);

static FRAME void leaf_a(void)
{
	BURN(14);
}

static FRAME void leaf_b(void)
{
	BURN(6);
}

static FRAME void descend(int n)
{
	char pad[4000];
	memset(pad, n, sizeof pad);
	if (n > 1)
		descend(n - 1);
	else
		leaf();
	KEEP(pad);
}

static FRAME void caller_a(void)
{
	leaf = leaf_a;
	descend(25);
	NO_TAIL();
}

static FRAME void caller_b(void)
{
	leaf = leaf_b;
	descend(25);
	NO_TAIL();
}

int main(void)
{
	static volatile int round; /* not in a register that descend would save */
	for (; round < 75; round++) {
		caller_a();
		caller_b();
	}
	return 0;
}
