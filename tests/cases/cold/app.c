#include "../../programs/burn.h"

static FRAME __attribute__((cold)) void rare(void)
{
	BURN(200);
}

static FRAME int parted(int count)
{
	char pad[100];

	KEEP(pad);
	if (count == 1) {
		rare();
		KEEP(pad);
		return 0;
	}
	return count;
}

int main(int argc, char **argv)
{
	KEEP(argv);
	return parted(argc) != 0;
}
