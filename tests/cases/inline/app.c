// Only main and host exist in the symbol table; the rest is in DWARF.
#include "../../programs/burn.h"

INLINE void inline_c(void)
{
	BURN(400);
}

INLINE void inline_b(void)
{
	inline_c();
	NO_TAIL();
}

INLINE void inline_a(void)
{
	inline_b();
	NO_TAIL();
}

INLINE void sibling(void)
{
	BURN(200);
}

static FRAME void host(void)
{
	inline_a();
	sibling();
}

INLINE void call_site(void)
{
	host();
	NO_TAIL();
}

int main(void)
{
	call_site();
	return 0;
}
