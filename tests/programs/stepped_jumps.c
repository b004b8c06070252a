// Between two stops, calls code without unwind data that leaves by a jump through a register. It is
// called through pointers, so nothing shows where it starts. With an argument, it jumps back into
// its caller, as longjmp does.
#include <signal.h>

#include "burn.h"

typedef void jumper(void (*target)(void));

__attribute__((visibility("hidden"))) jumper at_once, after_moves, back;

#ifdef __x86_64__
__asm__(".text\n"
	"at_once: jmp *%rdi\n"
	"after_moves: mov %rdi, %rax; xor %edi, %edi; jmp 1f; ud2\n"
	"1:	jmp *%rax\n"
	"back:	pop %rax\n"
	"	jmp *%rax\n");
#else
__asm__(".text\n"
	"at_once: br x0\n"
	"after_moves: mov x9, x0; mov x0, #0; b 1f; brk #0\n"
	"1:	br x9\n"
	"back:	mov x9, x30\n"
	"	br x9\n");
#endif

static FRAME void target(void)
{
	SPIN(40);
}

static FRAME void call_often(jumper *volatile function)
{
	for (int i = 0; i < 5; i++)
		function(target);
}

int main(int argc, char **argv)
{
	(void)argv;
	raise(SIGSTOP);
	call_often(argc > 1 ? back : at_once);
	call_often(after_moves);
	raise(SIGUSR1);
}
