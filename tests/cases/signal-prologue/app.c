// Each ud2 raises SIGILL. One byte before the first lies another function.
#include <signal.h>
#include <ucontext.h>

#include "../../programs/burn.h"

void faulty(void);

#ifdef __x86_64__
__asm__(".pushsection .text\n"
	".type neighbour, @function\n"
	"neighbour: .cfi_startproc; .cfi_def_cfa_offset 64; nop; .cfi_endproc\n"
	".size neighbour, . - neighbour\n"
	".type faulty, @function\n"
	"faulty: .cfi_startproc; ud2\n"
	"push %rbx; .cfi_def_cfa_offset 16; .cfi_offset rbx, -16; ud2\n"
	"pop %rbx; .cfi_def_cfa_offset 8; ud2\n"
	"ret; .cfi_endproc\n"
	".size faulty, . - faulty\n"
	".popsection");

static FRAME void leaf(void)
{
	BURN(70);
}

static FRAME void handler(int number, siginfo_t *info, void *context)
{
	KEEP(number);
	KEEP(info);
	leaf();
	((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] += 2;
}

static FRAME void caller(void)
{
	faulty();
	NO_TAIL();
}

int main(void)
{
	struct sigaction action = { .sa_sigaction = handler, .sa_flags = SA_SIGINFO };

	sigaction(SIGILL, &action, NULL);
	caller();
	return 0;
}
#endif
