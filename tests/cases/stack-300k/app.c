// 30 frames of 10 KB: larger than any stack copy the kernel offers.
#include <string.h>

#include "../../programs/burn.h"

static FRAME void leaf(void)
{
	BURN(600);
}

static FRAME void descend(int n)
{
	char pad[10000];
	memset(pad, n, sizeof pad);
	if (n > 1)
		descend(n - 1);
	else
		leaf();
	KEEP(pad);
}

int main(void)
{
	descend(30);
	return 0;
}
