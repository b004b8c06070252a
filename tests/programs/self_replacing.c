// Moves a file over its own, or with one argument deletes that, and then spends time.
#include <stdio.h>

#include "burn.h"

static FRAME void original(void)
{
	BURN(60);
}

int main(int argc, char **argv)
{
	BURN(30);
	if (argc > 1 && (argc > 2 ? rename(argv[2], argv[1]) : remove(argv[1])))
		return 1;
	original();
	return 0;
}
