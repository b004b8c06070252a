// 400 frames of 48 bytes: more than 127 frames and more than 8 KB.
#include <string.h>

#include "../../programs/burn.h"

static FRAME void leaf(void)
{
	BURN(600);
}

static FRAME void descend(int n)
{
	char pad[32];
	memset(pad, n, sizeof pad);
	if (n > 1)
		descend(n - 1);
	else
		leaf();
	KEEP(pad);
}

int main(void)
{
	descend(400);
	return 0;
}
