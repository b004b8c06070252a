// Changes its code in ways that mapping records do not show. ./real.so and ./fake.so are builds of
// named.c, and the code of the second never runs.
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "burn.h"

#define CODE (PROT_READ | PROT_EXEC)
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)

enum {
	PAGE = 4096
};

// Pages of their own, whose code works wherever it is put.
#define OWN_PAGE __attribute__((section("movable"), aligned(PAGE)))
extern char movable_start[] __asm__("__start_movable"), movable_end[] __asm__("__stop_movable");

OWN_PAGE FRAME void first_page(void)
{
	SPIN(300000);
}

OWN_PAGE FRAME void second_page(void)
{
	SPIN(300000);
}

__asm__(".pushsection movable,\"ax\"\n.subsection 1\n.balign 4096\n.popsection");

static void run_library(void *library, int ms)
{
	((void (*)(int))dlsym(library, "run"))(ms);
}

// The recorder is our parent.
static void stop_recorder_and_fill_its_ring(void)
{
	int fd = open("fake.so", O_RDONLY);

	usleep(100000);
	kill(getppid(), SIGSTOP);
	usleep(20000);
	for (int i = 0; i < 5000; i++)
		munmap(mmap(NULL, PAGE, CODE, MAP_PRIVATE, fd, 0), PAGE);
}

static void swap_unseen(void)
{
	void *library = dlopen("./fake.so", RTLD_NOW);

	stop_recorder_and_fill_its_ring();
	dlclose(library);
	library = dlopen("./real.so", RTLD_NOW);
	run_library(library, 50);
	kill(getppid(), SIGCONT);
	run_library(library, 500);
}

static void swap_back_unseen(void)
{
	void *library = dlopen("./fake.so", RTLD_NOW);

	stop_recorder_and_fill_its_ring();
	dlclose(library);
	library = dlopen("./real.so", RTLD_NOW);
	run_library(library, 50);
	dlclose(library);
	dlopen("./fake.so", RTLD_NOW);
	FOR_MS(50)
	first_page();
	kill(getppid(), SIGCONT);
	usleep(500000);
}

static void exec_unseen(void)
{
	stop_recorder_and_fill_its_ring();
	if (!fork()) {
		usleep(100000);
		execlp("sh", "sh", "-c", "kill -CONT $(cut -d' ' -f4 /proc/$PPID/stat)", NULL);
	}
	execl("./real", "real", "600", NULL);
}

static void move_code(char *place)
{
	mremap(first_page, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, place);
	FOR_MS(500)
	((void (*)(void))place)();
}

static void move_onto_closed_library(void)
{
	void *library = dlopen("./fake.so", RTLD_NOW);
	char *function = dlsym(library, "run");

	dlclose(library);
	move_code(function - (uintptr_t)function % PAGE);
}

static void copy_text(const char *variant)
{
	size_t size = movable_end - movable_start;
	char *copy = memcpy(malloc(size), movable_start, size);

	if (strcmp(variant, "changed") == 0)
		copy[(char *)second_page - movable_start + PAGE - 1] ^= 1;
	if (mmap(movable_start, size, CODE | PROT_WRITE, ANONYMOUS | MAP_FIXED, -1, 0) ==
	    MAP_FAILED)
		exit(1);
	memcpy(movable_start, copy, size);
	__builtin___clear_cache(movable_start, movable_end);
	mprotect(movable_start, size, CODE);
	free(copy);
	fclose(fopen("copied", "w"));
	FOR_MS(500)
	{
		first_page();
		second_page();
	}
}

int main(int argc, char **argv)
{
	const char *what = argc > 1 ? argv[1] : "";

	if (strcmp(what, "swap") == 0)
		swap_unseen();
	else if (strcmp(what, "swap-back") == 0)
		swap_back_unseen();
	else if (strcmp(what, "exec") == 0)
		exec_unseen();
	else if (strcmp(what, "move") == 0)
		move_code(mmap(NULL, PAGE, PROT_NONE, ANONYMOUS, -1, 0));
	else if (strcmp(what, "move-onto-library") == 0)
		move_onto_closed_library();
	else
		copy_text(what);
	return 0;
}
