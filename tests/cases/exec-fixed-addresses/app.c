// Replaces itself as often as its argument says.
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int left = argc > 1 ? atoi(argv[1]) : 0;
	char next[16];

	snprintf(next, sizeof(next), "%d", left - 1);
	return left ? execl(argv[0], argv[0], next, NULL) : 0;
}
