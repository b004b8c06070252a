#include <unistd.h>

#include "../../programs/burn.h"

static FRAME void leaf(void)
{
	BURN(200);
}

static FRAME void fiber(void)
{
	leaf();
	_exit(0);
}

int main(void)
{
	static _Alignas(16) char stack[1 << 16];

#ifdef __x86_64__
	__asm__ volatile("mov %0, %%rsp; push $0; jmp *%1"
			 :
			 : "r"(stack + sizeof(stack)), "r"(fiber));
#else
	__asm__ volatile("mov sp, %0; mov x16, %1; mov x30, #0; br x16"
			 :
			 : "r"(stack + sizeof(stack)), "r"(fiber)
			 : "x16");
#endif
	return 1;
}
