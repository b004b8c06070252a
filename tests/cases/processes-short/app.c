#include "../../programs/burn.h"

static FRAME void brief(void)
{
	BURN(3);
}

int main(void)
{
	brief();
	return 0;
}
