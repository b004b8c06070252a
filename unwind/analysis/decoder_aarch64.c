// unwind/analysis/decoder_aarch64.c: describes aarch64 instructions, which Capstone decodes.
#include "base/cursor.h"
#include "base/text.h"
#include "symbolize/capstone.h"
#include "unwind/analysis/instruction.h"

enum {
	FP = 29,
	LR = 30,
	SP = 31,
	WORD = 8,
	INSTRUCTION_SIZE = 4,
};

struct decoder {
	struct capstone library;
	csh handle;
	cs_insn *decoded;
};

static void *create(void)
{
	AUTO(free) struct decoder *decoder = mem_zalloc(sizeof(*decoder));
	struct error *err = capstone_load(&decoder->library);

	if (err || decoder->library.cs_open(CS_ARCH_ARM64, CS_MODE_ARM, &decoder->handle)) {
		error_free(err);
		library_unload(decoder->library.handle);
		return NULL;
	}
	decoder->library.cs_option(decoder->handle, CS_OPT_DETAIL, CS_OPT_ON);
	decoder->decoded = mem_check(decoder->library.cs_malloc(decoder->handle));
	return TAKE(decoder);
}

static void destroy(void *context)
{
	struct decoder *decoder = context;

	decoder->library.cs_free(decoder->decoded, 1);
	decoder->library.cs_close(&decoder->handle);
	library_unload(decoder->library.handle);
	free(decoder);
}

// NO_REGISTER for all but the 64-bit general registers.
static uint8_t dwarf_number(arm64_reg reg)
{
	if (reg >= ARM64_REG_X0 && reg <= ARM64_REG_X28)
		return reg - ARM64_REG_X0;
	if (reg == ARM64_REG_X29 || reg == ARM64_REG_X30)
		return reg == ARM64_REG_X29 ? FP : LR;
	return reg == ARM64_REG_SP ? SP : NO_REGISTER;
}

static uint8_t whole_register(const cs_arm64_op *operand)
{
	return operand->type == ARM64_OP_REG ? dwarf_number(operand->reg) : NO_REGISTER;
}

static uint8_t enclosing_register(const cs_arm64_op *operand)
{
	if (operand->type == ARM64_OP_REG && operand->reg >= ARM64_REG_W0 &&
	    operand->reg <= ARM64_REG_W30)
		return operand->reg - ARM64_REG_W0;
	return whole_register(operand);
}

static uint64_t shifted_immediate(const cs_arm64_op *operand)
{
	return (uint64_t)operand->imm << operand->shift.value;
}

static bool add_set(struct instruction *out, uint8_t reg, uint8_t base, int64_t offset)
{
	instruction_add(out, (struct effect){ EFFECT_SET, reg, base, .offset = offset });
	return true;
}

static bool describe_move(const cs_arm64_op *operands, struct instruction *out)
{
	uint8_t reg = enclosing_register(&operands[0]), from = whole_register(&operands[1]);

	if (reg != NO_REGISTER && operands[1].type == ARM64_OP_IMM)
		return add_set(out, reg, NO_REGISTER, shifted_immediate(&operands[1]));
	return reg != NO_REGISTER && from != NO_REGISTER && add_set(out, reg, from, 0);
}

static bool describe_sum(const cs_arm64_op *operands, int sign, struct instruction *out)
{
	const cs_arm64_op *term = &operands[2];
	struct effect sum = { EFFECT_ADD, whole_register(&operands[0]),
			      whole_register(&operands[1]), .index = enclosing_register(term) };

	if (sum.reg == NO_REGISTER || sum.base == NO_REGISTER)
		return false;
	if (term->type == ARM64_OP_IMM)
		return add_set(out, sum.reg, sum.base, sign * shifted_immediate(term));
	if (sum.index == NO_REGISTER || term->shift.value > 4 ||
	    (term->shift.value && term->shift.type != ARM64_SFT_LSL))
		return false;
	sum.scale = sign * (1 << term->shift.value);
	sum.is_signed = term->ext >= ARM64_EXT_SXTB;
	instruction_add(out, sum);
	return true;
}

// The size of the entry that an indexed load reads, or 0 for other instructions.
static int entry_size(const cs_insn *decoded)
{
	switch (decoded->id) {
	case ARM64_INS_LDRB:
		return 1;
	case ARM64_INS_LDRH:
		return 2;
	case ARM64_INS_LDRSW:
		return 4;
	case ARM64_INS_LDR:
		return whole_register(decoded->detail->arm64.operands) == NO_REGISTER ? 4 : WORD;
	default:
		return 0;
	}
}

static bool moves_plain_words(const cs_insn *decoded)
{
	return decoded->id == ARM64_INS_LDR || decoded->id == ARM64_INS_LDUR ||
	       decoded->id == ARM64_INS_LDP || decoded->id == ARM64_INS_STR ||
	       decoded->id == ARM64_INS_STUR || decoded->id == ARM64_INS_STP;
}

// The registers come first, then the address, then what is added to its base afterwards.
static void describe_access(const cs_insn *decoded, const cs_arm64_op *memory,
			    struct instruction *out)
{
	const cs_arm64 *detail = &decoded->detail->arm64;
	const cs_arm64_op *increment =
		memory + 1 < detail->operands + detail->op_count ? memory + 1 : NULL;
	bool is_load = text_starts_with(decoded->mnemonic, "ld");
	bool is_indexed = memory->mem.index != ARM64_REG_INVALID;
	uint8_t base = dwarf_number(memory->mem.base);
	struct effect access = { is_load ? EFFECT_LOAD : EFFECT_STORE, .base = SCRATCH_REGISTER };

	// The base may be among the registers that are loaded.
	add_set(out, SCRATCH_REGISTER, base, memory->mem.disp);
	for (const cs_arm64_op *operand = detail->operands; operand < memory; operand++) {
		access.reg = enclosing_register(operand);
		access.offset = (operand - detail->operands) * WORD;
		if (access.reg == NO_REGISTER)
			continue;
		if (is_indexed && entry_size(decoded))
			instruction_add(
				out,
				(struct effect){ EFFECT_LOAD_ENTRY, access.reg, base,
						 .index = NO_REGISTER, .scale = entry_size(decoded),
						 .is_signed = decoded->id == ARM64_INS_LDRSW });
		else if (!is_indexed && moves_plain_words(decoded) &&
			 access.reg == whole_register(operand))
			instruction_add(out, access);
		else if (is_load)
			instruction_overwrite(out, access.reg);
	}
	if (increment && increment->type != ARM64_OP_IMM)
		instruction_overwrite(out, base);
	else if (increment || detail->writeback)
		add_set(out, base, SCRATCH_REGISTER, increment ? increment->imm : 0);
}

// False if all that is known is that it writes its first operand.
static bool describe_effects(const cs_insn *decoded, struct instruction *out)
{
	const cs_arm64 *detail = &decoded->detail->arm64;
	const cs_arm64_op *operands = detail->operands;

	for (unsigned i = 0; i < detail->op_count; i++) {
		if (operands[i].type == ARM64_OP_MEM) {
			describe_access(decoded, &operands[i], out);
			return true;
		}
	}
	switch (decoded->id) {
	case ARM64_INS_MOV:
	case ARM64_INS_MOVZ:
	case ARM64_INS_ADR:
	case ARM64_INS_ADRP:
		return describe_move(operands, out);
	case ARM64_INS_ADD:
		return describe_sum(operands, 1, out);
	case ARM64_INS_SUB:
		return describe_sum(operands, -1, out);
	case ARM64_INS_CMP:
		instruction_add(out, (struct effect){ EFFECT_COMPARE,
						      .offset = operands[1].type == ARM64_OP_IMM
									? operands[1].imm
									: -1 });
		return true;
	case ARM64_INS_CMN:
	case ARM64_INS_CCMN:
	case ARM64_INS_CCMP:
	case ARM64_INS_TST:
		return true;
	default:
		return !detail->op_count;
	}
}

static enum flow flow_of(const cs_insn *decoded)
{
	switch (decoded->id) {
	case ARM64_INS_NOP:
		return FLOW_PADDING;
	case ARM64_INS_SVC:
		return FLOW_SYSTEM_CALL;
	case ARM64_INS_B:
		return decoded->detail->arm64.cc == ARM64_CC_INVALID ? FLOW_JUMP : FLOW_BRANCH;
	case ARM64_INS_CBZ:
	case ARM64_INS_CBNZ:
	case ARM64_INS_TBZ:
	case ARM64_INS_TBNZ:
		return FLOW_BRANCH;
	case ARM64_INS_BR:
		return FLOW_INDIRECT_JUMP;
	case ARM64_INS_BL:
	case ARM64_INS_BLR:
		return FLOW_CALL;
	case ARM64_INS_RET:
		return FLOW_RETURN;
	case ARM64_INS_BRK:
	case ARM64_INS_HLT:
		return FLOW_STOP;
	default:
		return FLOW_NEXT;
	}
}

static void describe_target(const cs_arm64 *detail, struct instruction *out)
{
	const cs_arm64_op *last = detail->op_count ? &detail->operands[detail->op_count - 1] : NULL;

	if (last && last->type == ARM64_OP_IMM)
		out->target = last->imm;
	else if (last && whole_register(last) != NO_REGISTER)
		out->target_register = whole_register(last);
	out->checks_range = detail->cc == ARM64_CC_HI || detail->cc == ARM64_CC_LS;
}

// Capstone 4 knows nothing newer than Armv8.0. Of what came later, only these matter here.
static void describe_newer(uint32_t word, struct instruction *out)
{
	if ((word & 0xfffffbff) == 0xd65f0bff) // retaa, retab
		out->flow = FLOW_RETURN;
	else if ((word & 0xfefff800) == 0xd63f0800) // blraa and its like
		out->flow = FLOW_CALL;
	else if ((word & 0xffa0f800) == 0x04205000) // addvl, addpl
		instruction_overwrite(out, word & 31);
	else if (!(word >> 16) || word >> 25 == 0x6b) // udf, and other jumps to a register
		out->flow = FLOW_STOP;
}

static struct instruction decode(void *context, struct bytes code, uint64_t address,
				 enum decode_detail detail)
{
	struct decoder *decoder = context;
	struct cursor cursor = cursor_over(code);
	uint32_t word = cursor_le32(&cursor);
	bool is_branch_or_system = (word >> 26 & 7) == 5;
	struct instruction out = { .size = INSTRUCTION_SIZE,
				   .flow = FLOW_NEXT,
				   .target_register = LR };

	if ((detail == DECODE_FLOW && !is_branch_or_system) ||
	    !decoder->library.cs_disasm_iter(decoder->handle, &code.data, &code.size, &address,
					     decoder->decoded)) {
		describe_newer(word, &out);
		return out;
	}
	out.flow = flow_of(decoder->decoded);
	if (out.flow >= FLOW_BRANCH)
		describe_target(&decoder->decoded->detail->arm64, &out);
	else if (!describe_effects(decoder->decoded, &out))
		instruction_overwrite(&out,
				      enclosing_register(decoder->decoded->detail->arm64.operands));
	return out;
}

const struct decoder_type decoder_aarch64 = { "Capstone", create, destroy, decode };
