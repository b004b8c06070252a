#include "report/annotate/disassembler.h"

#include <elf.h>

#include "base/cursor.h"
#include "symbolize/capstone.h"

enum {
	AARCH64_SIZE = 4,
	VEX2 = 0xc5,
	VEX3 = 0xc4,
	EVEX = 0x62,
};

struct disassembler {
	struct capstone library;
	unsigned machine;
	csh handle;
	cs_insn *instruction;
};

struct error *disassembler_create(unsigned machine, struct disassembler **out)
{
	bool is_arm = machine == EM_AARCH64;
	cs_mode x86_mode = machine == EM_386 ? CS_MODE_32 : CS_MODE_64;
	struct capstone library;
	csh handle;

	if (!is_arm && machine != EM_X86_64 && machine != EM_386)
		return error_new("only x86 and aarch64 code can be decoded");
	TRY(error_advise(capstone_load(&library), "install Capstone"));
	if (library.cs_open(is_arm ? CS_ARCH_ARM64 : CS_ARCH_X86, is_arm ? CS_MODE_ARM : x86_mode,
			    &handle))
		return error_new("this Capstone was built without that architecture");
	library.cs_option(handle, CS_OPT_DETAIL, CS_OPT_ON);
	if (!is_arm)
		library.cs_option(handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);

	*out = mem_zalloc(sizeof(**out));
	**out = (struct disassembler){ library, machine, handle,
				       mem_check(library.cs_malloc(handle)) };
	return NULL;
}

void disassembler_destroy(struct disassembler *disassembler)
{
	if (!disassembler)
		return;
	disassembler->library.cs_free(disassembler->instruction, 1);
	disassembler->library.cs_close(&disassembler->handle);
	free(disassembler);
}

static void skip_x86_operand(struct cursor *cursor)
{
	uint8_t modrm = cursor_u8(cursor), mode = modrm >> 6, base = modrm & 7;

	if (mode == 3)
		return;
	if (base == 4)
		base = cursor_u8(cursor) & 7;
	if (mode == 1)
		cursor_u8(cursor);
	else if (mode == 2 || base == 5)
		cursor_le32(cursor);
}

// Capstone lacks many vector instructions, but their encoding is regular enough to step over.
static size_t x86_vector_size(struct bytes code)
{
	static const uint8_t with_immediate[] = { 0x70, 0x71, 0x72, 0x73, 0xc2, 0xc4, 0xc5, 0xc6 };
	struct cursor cursor = cursor_over(code);
	uint8_t prefix = cursor_u8(&cursor), first = cursor_u8(&cursor);
	unsigned map = prefix == VEX2 ? 1 : first & (prefix == EVEX ? 7 : 31);

	if ((prefix != VEX2 && prefix != VEX3 && prefix != EVEX) || !map || map == 4 || map > 6)
		return 0;
	cursor_bytes(&cursor, prefix == EVEX ? 2 : prefix == VEX3);

	uint8_t opcode = cursor_u8(&cursor);

	if (map != 1 || opcode != 0x77) // vzeroupper has no operand.
		skip_x86_operand(&cursor);
	if (map == 3 || (map == 1 && memchr(with_immediate, opcode, sizeof(with_immediate))))
		cursor_u8(&cursor);
	return cursor.overrun ? 0 : cursor.pos;
}

static size_t size_by_encoding(unsigned machine, struct bytes code)
{
	if (machine == EM_AARCH64)
		return code.size < AARCH64_SIZE ? 0 : AARCH64_SIZE;
	return machine == EM_X86_64 ? x86_vector_size(code) : 0;
}

static bool is_branch(const cs_detail *detail)
{
	return memchr(detail->groups, CS_GRP_JUMP, detail->groups_count) ||
	       memchr(detail->groups, CS_GRP_CALL, detail->groups_count);
}

static uint64_t slot_of(unsigned machine, const cs_insn *instruction)
{
	const cs_x86 *x86 = &instruction->detail->x86;

	if (machine != EM_X86_64 || !is_branch(instruction->detail) || x86->op_count != 1 ||
	    x86->operands->type != X86_OP_MEM || x86->operands->mem.base != X86_REG_RIP)
		return 0;
	return instruction->address + instruction->size + x86->operands->mem.disp;
}

static uint64_t target_of(unsigned machine, const cs_detail *detail)
{
	if (!is_branch(detail))
		return 0;
	if (machine != EM_AARCH64) {
		const cs_x86_op *only = detail->x86.operands;

		return detail->x86.op_count == 1 && only->type == X86_OP_IMM ? only->imm : 0;
	}
	if (!detail->arm64.op_count)
		return 0;

	const cs_arm64_op *last = &detail->arm64.operands[detail->arm64.op_count - 1];

	return last->type == ARM64_OP_IMM ? last->imm : 0;
}

struct decoded disassemble(struct disassembler *disassembler, struct bytes code, uint64_t address)
{
	struct decoded decoded = { .size = size_by_encoding(disassembler->machine, code) };
	cs_insn *found = disassembler->instruction;

	if (!disassembler->library.cs_disasm_iter(disassembler->handle, &code.data, &code.size,
						  &address, found) ||
	    (decoded.size && decoded.size != found->size))
		return decoded;
	decoded.size = found->size;
	decoded.target = target_of(disassembler->machine, found->detail);
	decoded.slot = slot_of(disassembler->machine, found);
	snprintf(decoded.text, sizeof(decoded.text), *found->op_str ? "%-7s %s" : "%s%s",
		 found->mnemonic, found->op_str);
	return decoded;
}
