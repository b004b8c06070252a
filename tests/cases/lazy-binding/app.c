// Binding a short name is largely the trampoline that saves the registers, to a degree that depends
// on the CPU. Binding a very long name is nearly all _dl_fixup, which hashes and compares it.
#include "../../programs/burn.h"

void short_name(void);
void long_name(void);

static FRAME void call_short_name(void)
{
	FOR_MS(200)
	{
		for (int i = 0; i < 2000; i++)
			short_name();
	}
}

static FRAME void call_long_name(void)
{
	FOR_MS(400)
	{
		for (int i = 0; i < 100; i++)
			long_name();
	}
}

int main(void)
{
	call_short_name();
	call_long_name();
	return 0;
}
