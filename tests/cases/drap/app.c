// gcc realigns this frame through a DRAP register and emits DW_CFA_def_cfa_expression.
#include "../../programs/burn.h"

static FRAME void leaf(void)
{
	BURN(300);
}

static FRAME void realigned(int n)
{
	_Alignas(128) char aligned[128];
	char v[n];
	KEEP(aligned);
	KEEP(v);
	leaf();
	BURN(300);
}

static FRAME void outer(void)
{
	realigned(200);
	NO_TAIL();
}

int main(void)
{
	outer();
	return 0;
}
