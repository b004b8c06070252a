// For the cases in which only the way of building or running matters.
#include "../programs/burn.h"

static FRAME void leaf(void)
{
	BURN(200);
}

static FRAME void outer(void)
{
	leaf();
	NO_TAIL();
}

int main(void)
{
	outer();
	return 0;
}
