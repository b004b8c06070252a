// Plugin B: a larger frame, so A's unwind rules are wrong for it.
#include "../../programs/burn.h"

static FRAME void b_leaf(void)
{
	char pad[64];
	KEEP(pad);
	BURN(200);
}

void b_entry(void)
{
	b_leaf();
	NO_TAIL();
}
