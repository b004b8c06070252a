#include <ucontext.h>

#include "../../programs/burn.h"

static ucontext_t home, away;

static FRAME void leaf(int ms)
{
	BURN(ms);
}

static FRAME void coroutine(void)
{
	for (;;) {
		leaf(20);
		swapcontext(&away, &home);
	}
}

int main(void)
{
	static char stack[1 << 16];

	getcontext(&away);
	away.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	makecontext(&away, coroutine, 0);
	for (int i = 0; i < 10; i++) {
		swapcontext(&home, &away);
		leaf(10);
	}
	return 0;
}
