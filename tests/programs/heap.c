/* Allocations whose sizes and fates are known. Usage: heap SCENARIO */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenario.h"

// NOLINTBEGIN(bugprone-macro-parentheses,clang-diagnostic-unknown-attributes): it is built by gcc.
#define FRAME static __attribute__((noipa))
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")
#define TAKER(name, call)           \
	FRAME void *name(void)      \
	{                           \
		void *block = call; \
                                    \
		KEEP(block);        \
		return block;       \
	}

enum {
	MB = 1 << 20
};

__attribute__((weak)) void sdallocx(void *block, size_t size, int flags);

TAKER(by_malloc, malloc(100))
TAKER(by_calloc, calloc(20, 10))
TAKER(by_aligned_alloc, aligned_alloc(64, 320))
TAKER(by_memalign, memalign(64, 400))
TAKER(by_valloc, valloc(500))
TAKER(by_reallocarray, reallocarray(NULL, 60, 10))
TAKER(by_realloc, realloc(by_malloc(), 70000))
TAKER(of_nothing, malloc(0))
TAKER(small, malloc(48))
TAKER(medium, malloc(4000))
TAKER(large, malloc(3 * MB))
TAKER(in_child, malloc(2 * MB))
TAKER(after_failures, malloc(333))
TAKER(before_main, malloc(111))
TAKER(after_main, malloc(222))
TAKER(by_mmap, mmap(NULL, 4 * MB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))
TAKER(reserve, mmap(NULL, 64 * MB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))
TAKER(map_file, mmap(NULL, MB, PROT_READ, MAP_PRIVATE, open("/proc/self/exe", O_RDONLY), 0))

FRAME void *by_posix_memalign(void)
{
	void *block;

	CHECK(posix_memalign(&block, 64, 800) == 0);
	return block;
}

FRAME void *of_size(size_t size)
{
	return malloc(size);
}

FRAME void grow(void *old, size_t size)
{
	CHECK(mremap(old, size, 2 * size, MREMAP_MAYMOVE) != MAP_FAILED);
}

__attribute__((constructor)) static void start(void)
{
	before_main();
}

__attribute__((destructor)) static void end(void)
{
	after_main();
}

static void functions(void)
{
	void *(*const takers[])(void) = { by_malloc,  by_calloc,       by_aligned_alloc,
					  by_valloc,  by_memalign,     by_posix_memalign,
					  by_realloc, by_reallocarray, of_nothing };
	volatile size_t too_much = SIZE_MAX / 2;

	for (size_t i = 0; i < sizeof(takers) / sizeof(*takers); i++) {
		free(takers[i]());
		takers[i]();
	}
	CHECK(!realloc(medium(), too_much)); /* So the block stays. */
	CHECK(!of_size(too_much) && !of_size(too_much));
	after_failures();
	if (sdallocx) /* As BoringSSL does. */
		sdallocx(small(), 48, 0);
	errno = EDOM;
	free(small());
	CHECK(errno == EDOM && !dlerror());
}

static void mappings(void)
{
	char *start = by_mmap();

	CHECK(munmap(start + MB, MB) == 0);
	CHECK(mmap(start + 3 * MB, MB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) !=
	      MAP_FAILED);
	CHECK(munmap(by_mmap(), 4 * MB) == 0);
	grow(by_mmap(), 4 * MB);
	grow(map_file(), MB);
	reserve();
}

static void *churn(void *handed)
{
	free(handed);
	for (int i = 0; i < 10000; i++)
		free(realloc(small(), 64));
	return medium();
}

static void threads(void)
{
	pthread_t ids[4];

	for (int i = 0; i < 4; i++)
		CHECK(pthread_create(&ids[i], NULL, churn, large()) == 0);
	for (int i = 0; i < 4; i++)
		pthread_join(ids[i], NULL);
}

/* One after the other. Each frees its copy of the parent's block. */
static void children(void)
{
	void *block = large();

	for (int ending = 0; ending < 4; ending++) {
		if (fork() == 0) {
			free(block);
			in_child();
			if (ending == 0)
				execlp("true", "true", NULL);
			if (ending > 1)
				raise(ending == 2 ? SIGKILL : SIGSEGV);
			_exit(0);
		}
		wait(NULL);
	}
}

static void sizes(void)
{
	for (int i = 0; i < 500; i++) {
		for (int j = 0; j < 2000; j++)
			free(small());
		for (int j = 0; j < 12; j++)
			medium();
		if (i % 32 == 0)
			free(large());
	}
}

static void large_blocks(void)
{
	for (int i = 0; i < 300000; i++)
		free(large());
	in_child();
}

static void periods(void)
{
	void *block = large();

	medium();
	usleep(250000);
	free(block);
	usleep(250000);
}

static void not_heap(void)
{
	static char memory[96 * MB];

	memset(memory, 1, sizeof(memory));
	KEEP(memory);
	usleep(200000);
}

static void with_recorder(int number)
{
	pid_t recorder = getppid();

	kill(recorder, number);
	for (int i = 0; i < 100000; i++)
		free(small());
	kill(recorder, SIGCONT);
	puts("done");
}

static void recorder_stopped(void)
{
	with_recorder(SIGSTOP);
}

static void recorder_killed(void)
{
	with_recorder(SIGKILL);
}

/* A C program has no C++ library until a plugin brings one. */
static void plugin(void)
{
	CHECK(!dlsym(RTLD_DEFAULT, "_Znwm") && !dlsym(RTLD_DEFAULT, "sdallocx"));

	void *library = dlopen("./plugin.so", RTLD_NOW);

	CHECK(library && ((int (*)(void))dlsym(library, "use_operators"))() == 0);
	dlclose(library);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "functions", functions },
		{ "mappings", mappings },
		{ "threads", threads },
		{ "children", children },
		{ "sizes", sizes },
		{ "large-blocks", large_blocks },
		{ "periods", periods },
		{ "not-heap", not_heap },
		{ "recorder-stopped", recorder_stopped },
		{ "recorder-killed", recorder_killed },
		{ "plugin", plugin },
		{ 0 },
	};

	return play_scenario(scenarios, argc > 1 ? argv[1] : NULL);
}
// NOLINTEND(bugprone-macro-parentheses,clang-diagnostic-unknown-attributes)
