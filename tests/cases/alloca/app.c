// These frames have an rbp-based CFA, and the leaf reuses rbp after saving it.
#include <alloca.h>

#include "../../programs/burn.h"

static FRAME void leaf(void)
{
#ifdef __x86_64__
	__asm__ volatile("xor %%ebp, %%ebp" ::: "rbp");
#endif
	BURN(30);
}

static FRAME void with_vla(int n)
{
	char v[n];
	KEEP(v);
	leaf();
	KEEP(v);
}

static FRAME void with_alloca(int n)
{
	char *p = alloca(n);
	KEEP(p);
	with_vla(n / 2);
	KEEP(p);
}

int main(void)
{
	for (int i = 1; i <= 20; i++)
		with_alloca(i * 100);
	return 0;
}
