// unwind/analysis/decoder_x86_64.c: describes x86-64 instructions, which Zydis decodes.
#include <Zydis/Zydis.h>

#include "base/library.h"
#include "unwind/analysis/instruction.h"

// The name of the library holds its minor version.
#define LIBRARY (ZYDIS_VERSION_MINOR(ZYDIS_VERSION) ? "libZydis.so.4.1" : "libZydis.so.4.0")

// clang-format off
#define ZYDIS_FUNCTIONS(F) \
	F(ZydisDecoderInit) \
	F(ZydisDecoderDecodeInstruction) \
	F(ZydisDecoderDecodeOperands) \
	F(ZydisRegisterGetLargestEnclosing)
// clang-format on
DEFINE_LIBRARY(zydis, LIBRARY, ZYDIS_FUNCTIONS);

enum {
	RBP = 6,
	RSP = 7,
	WORD = 8,
	WORD_BITS = 64,
};

struct decoder {
	struct zydis library;
	ZydisDecoder zydis;
	// The instruction at hand.
	ZydisDecodedInstruction decoded;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	uint64_t next_address;
};

static void *create(void)
{
	AUTO(free) struct decoder *decoder = mem_zalloc(sizeof(*decoder));
	struct error *err = zydis_load(&decoder->library);

	if (err) {
		error_free(err);
		return NULL;
	}
	decoder->library.ZydisDecoderInit(&decoder->zydis, ZYDIS_MACHINE_MODE_LONG_64,
					  ZYDIS_STACK_WIDTH_64);
	return TAKE(decoder);
}

static void destroy(void *context)
{
	struct decoder *decoder = context;

	library_unload(decoder->library.handle);
	free(decoder);
}

// NO_REGISTER for all but the 64-bit general registers.
static uint8_t dwarf_number(ZydisRegister reg)
{
	static const uint8_t numbers[] = {
		0, 2, 1, 3, RSP, RBP, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15
	};

	return reg >= ZYDIS_REGISTER_RAX && reg <= ZYDIS_REGISTER_R15
		       ? numbers[reg - ZYDIS_REGISTER_RAX]
		       : NO_REGISTER;
}

static uint8_t whole_register(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? dwarf_number(operand->reg.value)
							    : NO_REGISTER;
}

static uint8_t enclosing_register(const struct decoder *decoder, const ZydisDecodedOperand *operand)
{
	if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
		return NO_REGISTER;
	return dwarf_number(decoder->library.ZydisRegisterGetLargestEnclosing(
		ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value));
}

static bool is_immediate(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
}

// Fills in the base, offset, index and scale. False for all but ordinary memory.
static bool read_address(const struct decoder *decoder, const ZydisDecodedOperand *operand,
			 struct effect *out)
{
	const ZydisDecodedOperandMem *memory = &operand->mem;

	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || memory->segment == ZYDIS_REGISTER_FS ||
	    memory->segment == ZYDIS_REGISTER_GS || decoder->decoded.address_width != WORD_BITS)
		return false;
	out->base = dwarf_number(memory->base);
	out->index = dwarf_number(memory->index);
	out->scale = memory->scale;
	out->offset = (uint64_t)memory->disp.value +
		      (memory->base == ZYDIS_REGISTER_RIP ? decoder->next_address : 0);
	return true;
}

static bool add_set(struct instruction *out, uint8_t reg, uint8_t base, int64_t offset)
{
	instruction_add(out, (struct effect){ EFFECT_SET, reg, base, .offset = offset });
	return true;
}

// Each of the following returns false if it cannot describe the instruction.

static bool add_read(const struct decoder *decoder, uint8_t reg, const ZydisDecodedOperand *from,
		     struct instruction *out)
{
	struct effect load = { EFFECT_LOAD, .reg = reg };

	if (whole_register(from) != NO_REGISTER)
		return add_set(out, reg, whole_register(from), 0);
	if (!read_address(decoder, from, &load) ||
	    (load.index == NO_REGISTER && from->size != WORD_BITS))
		return false;
	if (load.index != NO_REGISTER) {
		load.kind = EFFECT_LOAD_ENTRY;
		load.scale = from->size / 8;
		load.is_signed = decoder->decoded.mnemonic == ZYDIS_MNEMONIC_MOVSX ||
				 decoder->decoded.mnemonic == ZYDIS_MNEMONIC_MOVSXD;
	}
	instruction_add(out, load);
	return true;
}

// Only whole words at a fixed distance from a register can be found again.
static void add_write(const struct decoder *decoder, const ZydisDecodedOperand *to, uint8_t reg,
		      struct instruction *out)
{
	struct effect store = { EFFECT_STORE, .reg = reg };

	if (read_address(decoder, to, &store) && store.index == NO_REGISTER &&
	    to->size == WORD_BITS)
		instruction_add(out, store);
}

static bool describe_move(const struct decoder *decoder, struct instruction *out)
{
	const ZydisDecodedOperand *to = &decoder->operands[0], *from = &decoder->operands[1];
	uint8_t reg = enclosing_register(decoder, to);

	if (to->type == ZYDIS_OPERAND_TYPE_MEMORY) {
		add_write(decoder, to, whole_register(from), out);
		return true;
	}
	if (is_immediate(from) && to->reg.value == ZYDIS_REGISTER_AL) {
		instruction_add(out, (struct effect){ EFFECT_SET_LOW_BYTE, reg,
						      .offset = (uint8_t)from->imm.value.u });
		return true;
	}
	if (reg == NO_REGISTER || to->size < 32)
		return false;
	if (is_immediate(from))
		return add_set(out, reg, NO_REGISTER,
			       to->size == 32 ? (uint32_t)from->imm.value.u : from->imm.value.s);
	return add_read(decoder, reg, from, out);
}

static bool describe_lea(const struct decoder *decoder, struct instruction *out)
{
	struct effect effect = { .reg = whole_register(&decoder->operands[0]) };

	if (effect.reg == NO_REGISTER || !read_address(decoder, &decoder->operands[1], &effect))
		return false;
	effect.kind = effect.index == NO_REGISTER ? EFFECT_SET : EFFECT_ADD;
	instruction_add(out, effect);
	return true;
}

static bool describe_sum(const struct decoder *decoder, int sign, struct instruction *out)
{
	const ZydisDecodedOperand *term = &decoder->operands[1];
	uint8_t reg = whole_register(&decoder->operands[0]), index = whole_register(term);

	if (reg != NO_REGISTER && is_immediate(term))
		return add_set(out, reg, reg, sign * term->imm.value.s);
	if (reg == NO_REGISTER || index == NO_REGISTER)
		return false;
	instruction_add(out, (struct effect){ EFFECT_ADD, reg, reg, index, .scale = sign });
	return true;
}

static bool describe_zeroing(const struct decoder *decoder, struct instruction *out)
{
	const ZydisDecodedOperand *to = &decoder->operands[0], *from = &decoder->operands[1];
	uint8_t reg = enclosing_register(decoder, from);

	return reg != NO_REGISTER && to->type == from->type && to->reg.value == from->reg.value &&
	       to->size >= 32 && add_set(out, reg, NO_REGISTER, 0);
}

static bool describe_exchange(const struct decoder *decoder, struct instruction *out)
{
	uint8_t a = whole_register(&decoder->operands[0]),
		b = whole_register(&decoder->operands[1]);

	return a != NO_REGISTER && b != NO_REGISTER && add_set(out, SCRATCH_REGISTER, a, 0) &&
	       add_set(out, a, b, 0) && add_set(out, b, SCRATCH_REGISTER, 0);
}

static bool describe_push(const struct decoder *decoder, struct instruction *out)
{
	bool is_known = add_read(decoder, SCRATCH_REGISTER, &decoder->operands[0], out);

	instruction_add(out,
			(struct effect){ EFFECT_STORE, is_known ? SCRATCH_REGISTER : NO_REGISTER,
					 RSP, .offset = -WORD });
	return add_set(out, RSP, RSP, -WORD);
}

// Pops from the address in `top`. The register that is popped may be rsp itself.
static bool add_pop(struct instruction *out, uint8_t reg, uint8_t top, int64_t extra)
{
	add_set(out, RSP, top, WORD + extra);
	instruction_add(out, (struct effect){ EFFECT_LOAD, reg, RSP, .offset = -WORD - extra });
	return true;
}

static bool describe_pop(const struct decoder *decoder, struct instruction *out)
{
	uint8_t reg = whole_register(&decoder->operands[0]);

	add_pop(out, reg == NO_REGISTER ? SCRATCH_REGISTER : reg, RSP, 0);
	add_write(decoder, &decoder->operands[0], SCRATCH_REGISTER, out);
	return true;
}

static bool describe_effects(const struct decoder *decoder, struct instruction *out)
{
	const ZydisDecodedOperand *first = &decoder->operands[0], *second = &decoder->operands[1];
	bool is_wide = decoder->decoded.operand_width == WORD_BITS;

	switch (decoder->decoded.mnemonic) {
	case ZYDIS_MNEMONIC_MOV:
	case ZYDIS_MNEMONIC_MOVSX:
	case ZYDIS_MNEMONIC_MOVSXD:
	case ZYDIS_MNEMONIC_MOVZX:
		return describe_move(decoder, out);
	case ZYDIS_MNEMONIC_LEA:
		return describe_lea(decoder, out);
	case ZYDIS_MNEMONIC_ADD:
		return describe_sum(decoder, 1, out);
	case ZYDIS_MNEMONIC_SUB:
		return describe_sum(decoder, -1, out);
	case ZYDIS_MNEMONIC_XOR:
		return describe_zeroing(decoder, out);
	case ZYDIS_MNEMONIC_XCHG:
		return describe_exchange(decoder, out);
	case ZYDIS_MNEMONIC_CMP:
		instruction_add(out, (struct effect){ EFFECT_COMPARE,
						      .offset = is_immediate(second)
									? second->imm.value.s
									: -1 });
		return true;
	case ZYDIS_MNEMONIC_PUSH:
		return is_wide && describe_push(decoder, out);
	case ZYDIS_MNEMONIC_POP:
		return is_wide && describe_pop(decoder, out);
	case ZYDIS_MNEMONIC_PUSHFQ:
		return add_set(out, RSP, RSP, -WORD);
	case ZYDIS_MNEMONIC_POPFQ:
		return add_set(out, RSP, RSP, WORD);
	case ZYDIS_MNEMONIC_LEAVE:
		return add_pop(out, RBP, RBP, 0);
	case ZYDIS_MNEMONIC_RET:
		return add_pop(out, SCRATCH_REGISTER, RSP,
			       is_immediate(first) ? first->imm.value.s : 0);
	case ZYDIS_MNEMONIC_CALL: // The callee pops what this pushes.
		return true;
	default:
		return false;
	}
}

static void describe_indirect_jump(const struct decoder *decoder, struct instruction *out)
{
	struct effect slot;

	if (!add_read(decoder, SCRATCH_REGISTER, &decoder->operands[0], out))
		instruction_overwrite(out, SCRATCH_REGISTER);
	if (read_address(decoder, &decoder->operands[0], &slot) && slot.base == NO_REGISTER &&
	    slot.index == NO_REGISTER)
		out->target = slot.offset;
}

static void overwrite_results(const struct decoder *decoder, struct instruction *out)
{
	if (decoder->decoded.operand_count &&
	    decoder->operands[0].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
		add_write(decoder, &decoder->operands[0], NO_REGISTER, out);
	for (unsigned i = 0; i < decoder->decoded.operand_count; i++) {
		if (decoder->operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			instruction_overwrite(out,
					      enclosing_register(decoder, &decoder->operands[i]));
	}
}

static enum flow flow_of(const ZydisDecodedInstruction *decoded)
{
	bool is_direct = decoded->raw.imm[0].is_relative;

	if (decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
		return FLOW_STOP;
	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_NOP:
		return FLOW_PADDING;
	case ZYDIS_MNEMONIC_SYSCALL:
		return FLOW_SYSTEM_CALL;
	case ZYDIS_MNEMONIC_JMP:
		return is_direct ? FLOW_JUMP : FLOW_INDIRECT_JUMP;
	case ZYDIS_MNEMONIC_CALL:
		return FLOW_CALL;
	case ZYDIS_MNEMONIC_RET:
		return FLOW_RETURN;
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
		return FLOW_STOP;
	default:
		if (decoded->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED)
			return FLOW_STOP;
		return is_direct ? FLOW_BRANCH : FLOW_NEXT;
	}
}

static struct instruction decode(void *context, struct bytes code, uint64_t address,
				 enum decode_detail detail)
{
	struct decoder *decoder = context;
	ZydisDecodedInstruction *decoded = &decoder->decoded;
	ZydisDecoderContext state;

	if (ZYAN_FAILED(decoder->library.ZydisDecoderDecodeInstruction(
		    &decoder->zydis, &state, code.data, code.size, decoded)))
		return (struct instruction){ .size = 1, .flow = FLOW_STOP };
	struct instruction out = {
		.size = decoded->length,
		.flow = flow_of(decoded),
		.target_register = SCRATCH_REGISTER,
		.checks_range = decoded->mnemonic == ZYDIS_MNEMONIC_JNBE ||
				decoded->mnemonic == ZYDIS_MNEMONIC_JBE,
	};

	decoder->next_address = address + out.size;
	if (decoded->raw.imm[0].is_relative)
		out.target = decoder->next_address + decoded->raw.imm[0].value.s;
	if (detail == DECODE_FLOW)
		return out;
	if (ZYAN_FAILED(decoder->library.ZydisDecoderDecodeOperands(
		    &decoder->zydis, &state, decoded, decoder->operands, decoded->operand_count)))
		out.flow = FLOW_STOP;
	else if (out.flow == FLOW_INDIRECT_JUMP)
		describe_indirect_jump(decoder, &out);
	else if (!describe_effects(decoder, &out))
		overwrite_results(decoder, &out);
	return out;
}

const struct decoder_type decoder_x86_64 = { "Zydis 4", create, destroy, decode };
