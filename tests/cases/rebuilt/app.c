// The version that runs.
#include "../../programs/burn.h"

static FRAME void old_leaf(void)
{
	BURN(600);
}

static FRAME void old_outer(void)
{
	old_leaf();
	NO_TAIL();
}

int main(void)
{
	old_outer();
	return 0;
}
