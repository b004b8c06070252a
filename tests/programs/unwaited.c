// Children that nobody waits for use 300 ms of CPU time. Usage: unwaited ignored|orphaned
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "burn.h"

int main(int argc, char **argv)
{
	int ends[2];
	char byte;

	if (argc < 2 || pipe(ends))
		return 1;
	if (strcmp(argv[1], "ignored") == 0)
		signal(SIGCHLD, SIG_IGN);
	for (int i = 0; i < 2; i++) {
		if (!fork()) {
			BURN(150);
			_exit(0);
		}
	}
	close(ends[1]);
	return read(ends[0], &byte, 1); // It ends when both have.
}
