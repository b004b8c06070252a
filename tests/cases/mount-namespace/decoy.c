// What view/app is outside the namespace; it never runs.
#include "../../programs/burn.h"

static FRAME void decoy_leaf(void)
{
	BURN(600);
}

static FRAME void decoy_outer(void)
{
	decoy_leaf();
	NO_TAIL();
}

int main(void)
{
	decoy_outer();
	return 0;
}
