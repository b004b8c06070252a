#include "preload/handler.h"

#ifdef __x86_64__

// The kernel needs the code that returns from a handler, and glibc will not install one for the
// sample's signal. Unwinders know these very instructions, and look at the byte before them.
void return_from_signal(void);
__asm__(".text; nop; .hidden return_from_signal; .type return_from_signal, @function\n"
	"return_from_signal: movq $15, %rax; syscall\n"
	".size return_from_signal, . - return_from_signal");
#define RESTORER_FLAG 0x04000000

#else

#define return_from_signal NULL
#define RESTORER_FLAG 0

#endif

struct kernel_sigaction handler_action(void (*handler)(int number, siginfo_t *info, void *context))
{
	return (struct kernel_sigaction){
		.handler = handler,
		.flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK | RESTORER_FLAG,
		.restorer = return_from_signal,
		.mask = UINT64_MAX,
	};
}

struct kernel_sigaction handler_exchange(int number, const struct kernel_sigaction *action)
{
	struct kernel_sigaction old = { 0 };

	KERNEL(rt_sigaction, number, (long)action, (long)&old, sizeof(old.mask));
	return old;
}
