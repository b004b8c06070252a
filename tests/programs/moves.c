// Works on CPU 0, then on CPU 1. After each it prints how many large rings its parent has.
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "burn.h"

static FRAME void at_home(void)
{
	BURN(150);
}

static FRAME void away(void)
{
	BURN(300);
}

static void print_large_rings(void)
{
	char line[256];
	unsigned long start, end;
	int count = 0;

	snprintf(line, sizeof(line), "/proc/%d/maps", getppid());
	FILE *maps = fopen(line, "r");

	while (fgets(line, sizeof(line), maps))
		count += strstr(line, "[perf_event]") &&
			 sscanf(line, "%lx-%lx", &start, &end) == 2 && end - start > 512 << 10;
	printf("%d ", count);
	fclose(maps);
}

int main(void)
{
	cpu_set_t other;

	at_home();
	print_large_rings();
	CPU_ZERO(&other);
	CPU_SET(1, &other);
	sched_setaffinity(0, sizeof(other), &other);
	away();
	print_large_rings();
	return 0;
}
