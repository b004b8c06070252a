// Resolves endless() to the program's own PLT stub for it.
#include <stdint.h>
#include <string.h>

extern char jump_to_stub[];

static void *find_stub(void)
{
	int32_t bits;

#ifdef __x86_64__
	memcpy(&bits, jump_to_stub + 1, sizeof(bits)); // An offset from the jump's end.
	return jump_to_stub + 5 + bits;
#else
	memcpy(&bits, jump_to_stub, sizeof(bits)); // The low 26 are an offset in instructions.
	return jump_to_stub + ((int32_t)((uint32_t)bits << 6) >> 4);
#endif
}

void endless(void) __attribute__((ifunc("find_stub")));
