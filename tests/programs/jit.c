// A tiny JIT. It runs code called `first` for 400 ms, then `second` at the same address for 200 ms.
// Its argument says how it publishes those names.
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

// Makes 16 bytes of room, counts down its argument, and returns. It keeps no frame pointer, so
// only the unwind data that follows leads out of it.
#ifdef __x86_64__
static const uint8_t bare[16] = { 0x48, 0x83, 0xec, 0x10, 0x48, 0xff, 0xcf,
				  0x75, 0xfb, 0x48, 0x83, 0xc4, 0x10, 0xc3 };
static const uint8_t eh_frame[] = { 20, 0,    0,  0, 0,	   0,	 0,    0,  1,	 'z',  'R',  0,
				    1,	0x78, 16, 1, 0x1b, 0x0c, 7,    8,  0x90, 1,    0,    0,
				    20, 0,    0,  0, 28,   0,	 0,    0,  0xd0, 0xff, 0xff, 0xff,
				    16, 0,    0,  0, 0,	   0x44, 0x0e, 24, 0x49, 0x0e, 8,    0 };
static const uint8_t linked[] = {
	0x55, 0x48, 0x89, 0xe5, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3
};
#else
static const uint32_t bare[6] = { 0xd10043ff, 0xf1000400, 0x54ffffe1, 0x910043ff, 0xd65f03c0 };
static const uint8_t eh_frame[] = { 20, 0,    0,  0, 0,	   0,	 0,    0,  1,	 'z',  'R',  0,
				    4,	0x78, 30, 1, 0x1b, 0x0c, 31,   0,  0,	 0,    0,    0,
				    20, 0,    0,  0, 28,   0,	 0,    0,  0xc8, 0xff, 0xff, 0xff,
				    24, 0,    0,  0, 0,	   0x41, 0x0e, 16, 0x43, 0x0e, 0,    0 };
static const uint32_t linked[] = { 0xa9bf7bfd, 0x910003fd, 0xf1000400,
				   0x54ffffe1, 0xa8c17bfd, 0xd65f03c0 };
#endif

static char *code, map_path[64];

static FRAME void run_first(void)
{
	FOR_MS(400)((void (*)(long))code)(300000);
}

static FRAME void run_second(void)
{
	FOR_MS(200)((void (*)(long))code)(300000);
}

static void load(const void *bytes, size_t size)
{
	memcpy(code, bytes, size);
	__builtin___clear_cache(code, code + size);
}

static void map(const char *path, const char *name)
{
	FILE *file = fopen(path, "a");

	fprintf(file, "%p %zx %s\n", code, sizeof(linked), name);
	fclose(file);
}

static void dump_record(FILE *file, uint32_t type, size_t size)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	fwrite((uint64_t[]){ type | (16 + size) << 32, now.tv_sec * 1000000000 + now.tv_nsec }, 8,
	       2, file);
}

static void dump(FILE *file, const char *name)
{
	dump_record(file, 4, 24 + sizeof(eh_frame));
	fwrite((uint64_t[]){ sizeof(eh_frame), 0, 0 }, 8, 3, file);
	fwrite(eh_frame, sizeof(eh_frame), 1, file);
	dump_record(file, 0, 40 + strlen(name) + 1 + sizeof(bare));
	fwrite((uint64_t[]){ 0, (uintptr_t)code, (uintptr_t)code, sizeof(bare), 0 }, 8, 5, file);
	fwrite(name, strlen(name) + 1, 1, file);
	fwrite(bare, sizeof(bare), 1, file);
	fflush(file);
}

static void run_with_dump(void)
{
	FILE *file = fopen("jit-1.dump", "w+");

	fwrite((uint32_t[10]){ 0x4a695444, 1, 40 }, 40, 1, file);
	KEEP(mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(file), 0));
	load(bare, sizeof(bare));
	dump(file, "first");
	run_first();
	dump(file, "second");
	run_second();
}

// Publishes names that hwprof must not trust.
static int publish_badly(const char *mode)
{
	if (strcmp(mode, "fifo") == 0)
		return mkfifo(map_path, 0600);
	map(strcmp(mode, "symlink") == 0 ? "elsewhere" : map_path, "first");
	if (strcmp(mode, "symlink") == 0)
		return symlink(realpath("elsewhere", (char[PATH_MAX]){ 0 }), map_path);
	if (strcmp(mode, "foreign") == 0)
		return chown(map_path, 4711, 4711);
	return utimensat(AT_FDCWD, map_path, (struct timespec[]){ { 1, 0 }, { 1, 0 } }, 0);
}

int main(int argc, char **argv)
{
	const char *mode = argv[argc - 1];

	snprintf(map_path, sizeof(map_path), "/tmp/perf-%d.map", getpid());
	puts(map_path);
	fflush(stdout);
	code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		    0);
	load(linked, sizeof(linked));
	if (strcmp(mode, "dump") == 0) {
		run_with_dump();
	} else if (strcmp(mode, "map") == 0) {
		map(map_path, "first");
		run_first();
		map(map_path, "second");
		run_second();
	} else if (strncmp(mode, "late", 4) == 0) {
		run_first();
		map(map_path, "first");
		if (strcmp(mode, "late-twice") == 0)
			map(map_path, "second");
	} else if (strcmp(mode, "fork") == 0) {
		map(map_path, "first");
		if (!fork())
			run_first();
		wait(NULL);
	} else if (!publish_badly(mode)) {
		run_first();
	}
	return 0;
}
