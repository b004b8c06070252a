// The time goes to a function that is inlined two deep. Tests know its line numbers.
#include "burn.h"

INLINE void inner(void)
{
	BURN(150);
}

INLINE void middle(void)
{
	inner();
	NO_TAIL();
}

static FRAME void host(void)
{
	middle();
}

int main(void)
{
	host();
	return 0;
}
