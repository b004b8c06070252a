// Run by sh as a child.
#include "../../programs/burn.h"

static FRAME void first_leaf(void)
{
	BURN(400);
}

static FRAME void first_outer(void)
{
	first_leaf();
	NO_TAIL();
}

int main(void)
{
	first_outer();
	return 0;
}
