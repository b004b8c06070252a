#include <stdlib.h>

#include "../../programs/burn.h"

static FRAME void call_often(void)
{
	FOR_MS(300)
	{
		for (int i = 0; i < 100000; i++) {
			KEEP(abs(i));
			SPIN(i % 4); // A steady loop lets some CPUs never stop in the stub.
		}
	}
}

int main(void)
{
	call_often();
	return 0;
}
