// Spends all its time in a PLT stub. A sample seldom lands in a real one, and on some CPUs never,
// so the library makes this stub jump to itself. A timer ends the program.
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

#include "../../programs/burn.h"

void endless(void);

// The library finds the stub by decoding this jump.
__asm__(".pushsection .text\n"
	".balign 4\n"
	".globl jump_to_stub\n"
	"jump_to_stub:\n"
#ifdef __x86_64__
	"jmp endless@PLT\n"
#else
	"b endless\n"
#endif
	".popsection");

static void finish(int number __attribute__((unused)))
{
	_exit(0);
}

static FRAME void caller(void)
{
	endless();
	NO_TAIL();
}

int main(void)
{
	signal(SIGPROF, finish);
	setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_usec = 300000 }, NULL);
	caller();
	return 1;
}
