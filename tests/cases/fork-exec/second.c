// Replaces sh by exec.
#include "../../programs/burn.h"

static FRAME void second_leaf(void)
{
	BURN(200);
}

static FRAME void second_outer(void)
{
	second_leaf();
	NO_TAIL();
}

int main(void)
{
	second_outer();
	return 0;
}
