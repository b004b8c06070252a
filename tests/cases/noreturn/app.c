// Each return address is the first byte of whatever comes next.
#include <unistd.h>

#include "../../programs/burn.h"

static FRAME void leaf(void)
{
	BURN(200);
}

static FRAME _Noreturn void die(void)
{
	leaf();
	_exit(0);
}

static FRAME _Noreturn void give_up(void)
{
	die();
}

FRAME void neighbour(void)
{
	NO_TAIL();
}

int main(void)
{
	give_up();
}
