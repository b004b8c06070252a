// Works for 60 ms, and prints its arguments, whether it is traced, and the variables of its
// environment that have to do with preloading.
#include <stdio.h>
#include <string.h>

#include "burn.h"

static FRAME void child_work(void)
{
	BURN(60);
}

static int is_traced(void)
{
	FILE *status = fopen("/proc/self/status", "r");
	char line[256];
	int found = 0;

	while (status && fgets(line, sizeof(line), status))
		found |= strncmp(line, "TracerPid:", 10) == 0 &&
			 strcmp(line, "TracerPid:\t0\n") != 0;
	if (status)
		fclose(status);
	return found;
}

int main(int argc, char **argv, char **variables)
{
	child_work();
	for (int i = 1; i < argc; i++)
		printf("%s ", argv[i]);
	for (; *variables; variables++) {
		if (strstr(*variables, "PRELOAD="))
			printf("%s ", *variables);
	}
	puts(is_traced() ? "traced" : "alone");
	return 0;
}
