// A rule that is based on sp must end with any instruction that moves sp. Only the rule's first
// instruction is looked at, as that needs no decoder. This finds assembly that describes no
// prologue, and compilers that leave out the last pop.
#include "unwind/cfi_check.h"

#include <elf.h>
#include <string.h>

#define ENDBR64 "\xf3\x0f\x1e\xfa"

enum {
	REX_B = 0x41, // Selects r8 to r15.
	PUSH = 0x50,
	POP = 0x58,
	REGISTER_BITS = 7,
};

// Each gives the size of the x86-64 instruction, or 0 if it is another.
static size_t size_of_register_instruction(const uint8_t *code, uint8_t opcode)
{
	size_t prefix = code[0] == REX_B;

	return (code[prefix] & ~REGISTER_BITS) == opcode ? prefix + 1 : 0;
}

static size_t size_of_lowering_sp(const uint8_t *code)
{
	if (memcmp(code, "\x48\x83\xec", 3) == 0) // sub $BYTE, %rsp
		return 4;
	if (memcmp(code, "\x48\x81\xec", 3) == 0)
		return 7;
	return size_of_register_instruction(code, PUSH);
}

bool cfi_check_misses_sp_change(struct code_cache *code, const struct arch *arch,
				const struct rule *rule, uint64_t start, uint64_t address)
{
	uint8_t first[8] = { 0 };

	if (arch->elf_machine != EM_X86_64 || rule->cfa_register != arch->sp || address == start)
		return false;
	code_cache_read(code, start, first, sizeof(first));
	size_t landing = memcmp(first, ENDBR64, strlen(ENDBR64)) == 0 ? strlen(ENDBR64) : 0;
	size_t lowering = size_of_lowering_sp(first + landing);

	// For the code after an epilogue, libdw may give the start of a rule within that epilogue.
	return (lowering && address - start >= landing + lowering) ||
	       address - start == size_of_register_instruction(first, POP);
}
