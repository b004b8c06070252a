// 25 frames of 2 KB: still fits the largest stack copy the kernel offers (64 KB).
#include <string.h>

#include "../../programs/burn.h"

static FRAME void leaf(void)
{
	BURN(600);
}

static FRAME void descend(int n)
{
	char pad[2000];
	memset(pad, n, sizeof pad);
	if (n > 1)
		descend(n - 1);
	else
		leaf();
	KEEP(pad);
}

int main(void)
{
	descend(25);
	return 0;
}
