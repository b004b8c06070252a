// The comparator is slow, so nearly every stack passes through libc.
#include <stdlib.h>

#include "../../programs/burn.h"

static FRAME int compare(const void *a, const void *b)
{
	SPIN(5000);
	return *(const int *)a - *(const int *)b;
}

static FRAME void sort_all(void)
{
	static int v[200];
	FOR_MS(600)
	{
		for (int i = 0; i < 200; i++)
			v[i] = i * 73 % 200;
		qsort(v, 200, sizeof *v, compare);
	}
}

int main(void)
{
	sort_all();
	return 0;
}
