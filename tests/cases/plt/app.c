#include <stdlib.h>

#include "../../programs/burn.h"

static FRAME void call_often(void)
{
	unsigned seed = 1;

	FOR_MS(300)
	{
		for (int i = 0; i < 100000; i++) {
			unsigned fresh = seed;
			rand_r(&fresh);
		}
	}
}

int main(void)
{
	call_often();
	return 0;
}
