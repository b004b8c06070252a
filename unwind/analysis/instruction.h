// unwind/analysis/instruction.h: what an instruction does to the flow of control and to the general
// registers, in terms that fit every instruction set. Registers go by their DWARF numbers.
#pragma once

#include "unwind/arch.h"

enum {
	SCRATCH_REGISTER = MAX_REGISTERS - 1, // Holds a value from one effect to the next.
	NO_REGISTER = MAX_REGISTERS, // As a base it counts as 0; as a stored value, as unknown.
	MAX_EFFECTS = 4,
	MAX_INSTRUCTION_SIZE = 15,
};

enum flow {
	FLOW_STOP, // A trap, or bytes that are no instruction.
	FLOW_NEXT,
	FLOW_PADDING, // The same, and it does nothing.
	FLOW_SYSTEM_CALL,
	FLOW_BRANCH, // To `target`, or to the next instruction.
	FLOW_JUMP,
	FLOW_INDIRECT_JUMP, // To the value of `target_register`.
	FLOW_CALL, // To `target`, or to an unknown function if that is 0.
	FLOW_RETURN, // To the value of `target_register`.
	FLOW_TAIL_CALL, // A jump to an unknown function. Its effects are those of the return.
};

enum effect_kind {
	EFFECT_SET, // reg = base + offset
	EFFECT_SET_LOW_BYTE, // The low byte of reg = offset
	EFFECT_ADD, // reg = base + offset + index * scale
	EFFECT_LOAD, // reg = the word at base + offset
	EFFECT_STORE, // The word at base + offset = reg
	EFFECT_LOAD_ENTRY, // reg = some entry, of `scale` bytes, of the array at base + offset
	EFFECT_COMPARE, // Something is compared with offset.
};

struct effect {
	uint8_t kind, reg, base, index;
	int8_t scale;
	bool is_signed; // The entry, or the index, is extended by its sign.
	int64_t offset;
};

struct instruction {
	uint8_t size, flow, target_register, effect_count;
	bool checks_range; // A branch on "above" or its opposite, as before a jump table.
	uint64_t target; // For an indirect jump: the fixed address that it reads, or 0.
	uint64_t overwritten; // A bit for each register that is unknown after the effects.
	struct effect effects[MAX_EFFECTS];
};

static inline void instruction_add(struct instruction *instruction, struct effect effect)
{
	instruction->effects[instruction->effect_count++] = effect;
}

static inline void instruction_overwrite(struct instruction *instruction, unsigned reg)
{
	if (reg != NO_REGISTER)
		instruction->overwritten |= UINT64_C(1) << reg;
}

enum decode_detail {
	DECODE_FLOW, // Only the size, the flow and a direct target. It is several times faster.
	DECODE_EFFECTS,
};

// There is one for each instruction set.
struct decoder_type {
	const char *library; // Its name, for people.
	void *(*create)(void); // NULL if its library is not installed.
	void (*destroy)(void *decoder);
	// The size is never 0.
	struct instruction (*decode)(void *decoder, struct bytes code, uint64_t address,
				     enum decode_detail detail);
};

extern const struct decoder_type decoder_x86_64, decoder_aarch64;
