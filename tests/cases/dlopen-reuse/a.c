// Plugin A: a small frame.
#include "../../programs/burn.h"

static FRAME void a_leaf(void)
{
	BURN(400);
}

void a_entry(void)
{
	a_leaf();
	NO_TAIL();
}
