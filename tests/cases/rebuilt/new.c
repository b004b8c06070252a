// The version on disk at report time; it never runs.
#include "../../programs/burn.h"

static FRAME void new_leaf(void)
{
	BURN(600);
}

static FRAME void new_outer(void)
{
	new_leaf();
	NO_TAIL();
}

int main(void)
{
	new_outer();
	return 0;
}
