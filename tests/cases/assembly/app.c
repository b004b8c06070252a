// The callers keep frame pointers, which would lead from each of these functions past its caller.
#include "../../programs/burn.h"

void bare(long count);
void pushing(long count);
void lengthy(long count);
void roomy(long count, void *bait);

#define FUNCTION(name, code)                                                       \
	__asm__(".pushsection .text; .type " #name ", @function; " #name ": " code \
		"; ret; .size " #name ", . - " #name "; .popsection")
#define LOOP "1: dec %rdi; jnz 1b"

FUNCTION(bare, LOOP);
FUNCTION(pushing,
	 "push %rbx; push %rbp; push %r12; xor %ebp, %ebp;" LOOP "; pop %r12; pop %rbp; pop %rbx");
FUNCTION(lengthy, "jmp 1f; .fill 5000, 1, 0x90;" LOOP);
FUNCTION(roomy, "sub $24, %rsp; mov %rsi, (%rsp);" LOOP "; add $24, %rsp");

static FRAME void *return_address(void)
{
	return __builtin_return_address(0);
}

static FRAME void *decoy(void)
{
	void *address = return_address();

	NO_TAIL();
	return address;
}

static FRAME void caller(void)
{
	FOR_MS(100) bare(300000);
	FOR_MS(100) pushing(300000);
	FOR_MS(100) lengthy(300000);
	FOR_MS(100) roomy(300000, decoy());
}

int main(void)
{
	caller();
	return 0;
}
