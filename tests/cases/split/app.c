// A 60/30/10 split, interleaved over five rounds.
#include "../../programs/burn.h"

static FRAME void sixty(void)
{
	BURN(84);
}

static FRAME void thirty(void)
{
	BURN(42);
}

static FRAME void ten(void)
{
	BURN(14);
}

static FRAME void one_round(void)
{
	sixty();
	thirty();
	ten();
	NO_TAIL();
}

int main(void)
{
	for (int i = 0; i < 5; i++)
		one_round();
	return 0;
}
