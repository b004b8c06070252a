// For cases whose assembly defines entry().
#include "../programs/burn.h"

void entry(long count);

static FRAME void outer(void)
{
	FOR_MS(300) entry(300000);
}

int main(void)
{
	outer();
	return 0;
}
