#include <setjmp.h>

#include "../../programs/burn.h"

static jmp_buf target;

static FRAME void leap(void)
{
	longjmp(target, 1);
}

static FRAME void land(void)
{
	if (!setjmp(target))
		leap();
}

int main(void)
{
	FOR_MS(300)
	{
		for (int i = 0; i < 20000; i++)
			land();
	}
	return 0;
}
