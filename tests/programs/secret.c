// Works with a recognisable text on its stack.
#include "burn.h"

int main(void)
{
	char secret[512];

	for (size_t at = 0; at < sizeof(secret); at++)
		secret[at] = "hunter2!"[at % 8];
	KEEP(secret);
	BURN(200);
	return 0;
}
