// A caller whose unwind data uses operations that hwprof leaves to libunwind.
#include "burn.h"

FRAME void leaf(void);
void odd(void);

FRAME void leaf(void)
{
	BURN(200);
}

// The CFA is sp + 16, written as sp + (48 xor 32).
#ifdef __x86_64__
__asm__(".text; .type odd, @function; odd: .cfi_startproc\n"
	"sub $8, %rsp\n"
	".cfi_escape 0x0f, 8, 0x77, 0, 0x08, 48, 0x08, 32, 0x27, 0x22\n"
	"call leaf\n"
	"add $8, %rsp; .cfi_def_cfa %rsp, 8\n"
	"ret; .cfi_endproc; .size odd, . - odd");
#else
__asm__(".text; .type odd, %function; odd: .cfi_startproc\n"
	"str x30, [sp, #-16]!\n"
	".cfi_escape 0x0f, 8, 0x8f, 0, 0x08, 48, 0x08, 32, 0x27, 0x22; .cfi_offset x30, -16\n"
	"bl leaf\n"
	"ldr x30, [sp], #16; .cfi_def_cfa sp, 0; .cfi_restore x30\n"
	"ret; .cfi_endproc; .size odd, . - odd");
#endif

int main(void)
{
	odd();
	NO_TAIL();
	return 0;
}
