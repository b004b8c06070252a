// x86-64 assembly that moves its stack pointer by an amount that only unwind data can tell.
#include "burn.h"

#ifdef WITH_CFI
#define CFI(directive) ".cfi_" directive "\n"
#else
#define CFI(directive)
#endif

void spin(long rounds, long room);

// clang-format off
__asm__(".text\n"
	".type spin, @function\n"
	"spin:\n" CFI("startproc")
	"sub %rsi, %rsp\n"
	CFI("escape 0x0f, 5, 0x77, 8, 0x74, 0, 0x22") // CFA = rsp + 8 + rsi
	"1: dec %rdi\n"
	"jnz 1b\n"
	"bswap %rsi; bswap %rsi\n" // Changes nothing, but hides the amount from an analysis.
	"add %rsi, %rsp\n" CFI("def_cfa %rsp, 8")
	"ret\n" CFI("endproc")
	".size spin, . - spin\n");
// clang-format on

int main(void)
{
	FOR_MS(150)
	spin(1000000, 256);
	return 0;
}
