// The code is assembled here and copied, as a JIT would make it.
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../../programs/burn.h"

extern const char outer[], middle[], first[], replaced[], leaf[], end_of_code[];

// `replaced` takes over the frame of `first`, and makes a record with a copy of its link.
__asm__(".pushsection .rodata\n"
	"outer: push %rbp; mov %rsp, %rbp; call middle; pop %rbp; ret\n"
	"middle: push %rbp; mov %rsp, %rbp; call first; pop %rbp; ret\n"
	"first: push %rbp; mov %rsp, %rbp; sub $16, %rsp; call replaced; ud2\n"
	"replaced: mov (%rbp), %rax; push %rax; mov %rsp, %rbp; call leaf\n"
	"	add $32, %rsp; pop %rbp; ret\n"
	"leaf: push %rbp; mov %rsp, %rbp; 1: dec %rdi; jnz 1b; pop %rbp; ret\n"
	"end_of_code: .popsection");

static void name(FILE *map, const char *copy, const char *start, const char *end, const char *text)
{
	fprintf(map, "%p %tx %s\n", copy + (start - outer), end - start, text);
}

int main(void)
{
	char *copy = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "w");

	if (copy == MAP_FAILED || !map)
		return 1;
	memcpy(copy, outer, end_of_code - outer);
	name(map, copy, outer, middle, "outer");
	name(map, copy, middle, first, "middle");
	name(map, copy, first, replaced, "first");
	name(map, copy, replaced, leaf, "replaced[OptimizedTier1OSR]");
	name(map, copy, leaf, end_of_code, "leaf");
	fclose(map);
	FOR_MS(400)((void (*)(long))copy)(300000);
	return unlink(path);
}
