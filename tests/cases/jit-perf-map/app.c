// The generated code keeps frame pointers; the C code that calls it does not.
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../../programs/burn.h"

static const unsigned char code[] = {
	/* jit_spin:  push rbp; mov rbp,rsp; 1: dec rdi; jnz 1b; pop rbp; ret */
	0x55,
	0x48,
	0x89,
	0xe5,
	0x48,
	0xff,
	0xcf,
	0x75,
	0xfb,
	0x5d,
	0xc3,
	/* jit_outer: push rbp; mov rbp,rsp; call jit_spin; pop rbp; ret */
	0x55,
	0x48,
	0x89,
	0xe5,
	0xe8,
	0xec,
	0xff,
	0xff,
	0xff,
	0x5d,
	0xc3,
};
enum {
	SIZE = sizeof code / 2
};

static FRAME void run_jit(void (*fn)(long))
{
	FOR_MS(600) fn(1000000);
}

int main(void)
{
	char *p = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (p == MAP_FAILED)
		return 1;
	memcpy(p, code, sizeof code);
	if (mprotect(p, 4096, PROT_READ | PROT_EXEC))
		return 1;

	char path[64];
	snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "w");
	if (!map)
		return 1;
	fprintf(map, "%lx %x jit_spin\n%lx %x jit_outer\n", (long)p, SIZE, (long)p + SIZE, SIZE);
	fclose(map);

	run_jit((void (*)(long))(p + SIZE));
	return 0;
}
