#include "unwind/analysis/state.h"

enum {
	MAX_TABLE_COUNT = 1024
};

void state_init(struct state *state, const struct arch *arch)
{
	*state = (struct state){ .arch = arch, .difference = VALUE_UNKNOWN };
	for (unsigned reg = 0; reg < MAX_REGISTERS; reg++)
		state->registers[reg] = value_of_register(reg);
}

// An unknown value is numbered after where it arose, so that a loop gives the same one each time.
static void set(struct state *state, unsigned reg, struct value value, uint64_t address)
{
	if (reg == state->arch->fp && value_equal(state->registers[reg], value_of_register(reg)))
		state->has_replaced_fp = !value_is_loaded(value);
	if (value.base == BASE_UNKNOWN)
		value = (struct value){ .base = (uint32_t)(address * 64 + reg) | 1U << 31 };
	state->registers[reg] = value;
}

static uint32_t find_store(const struct state *state, struct value address)
{
	uint32_t i = 0;

	while (i < state->store_count && !value_equal(state->stores[i].address, address))
		i++;
	return i;
}

struct value state_load(const struct state *state, struct value address)
{
	uint32_t i = find_store(state, address);

	return i < state->store_count ? state->stores[i].value : value_at(address);
}

const struct store *state_find_saved(const struct state *state, struct value value)
{
	for (uint32_t i = 0; i < state->store_count; i++) {
		if (value_equal(state->stores[i].value, value))
			return &state->stores[i];
	}
	return NULL;
}

// Registers are saved first, so when there is no more room, the latest store gives way.
static void store(struct state *state, struct value address, struct value value)
{
	uint32_t i = find_store(state, address);

	if (i == MAX_STORES)
		i--;
	state->stores[i] = (struct store){ address, value };
	state->store_count += i == state->store_count;
}

static struct value plus_register(struct value value, struct value addend, int sign)
{
	if (!value_is_register_plus_constant(addend) || !value_is_computable(value) ||
	    value.addend.sign)
		return VALUE_UNKNOWN;
	value.addend = (typeof(value.addend)){ sign, addend.base, value.loads };
	return value_plus(value, (uint64_t)addend.offset * sign);
}

static struct value sum(const struct state *state, struct value base, struct value index,
			const struct effect *effect)
{
	if (effect->scale == 1 && value_equal(base, state->difference) &&
	    value_equal(index, state->subtrahend))
		return state->minuend;
	if (index.base == BASE_ZERO)
		return value_plus(base, (uint64_t)index.offset * effect->scale);
	if (effect->scale == -1 && base.base != BASE_ZERO)
		return plus_register(base, index, -1);
	if (base.base != BASE_ZERO)
		return effect->scale == 1 ? plus_register(index, base, 1) : VALUE_UNKNOWN;
	if (index.base != BASE_TABLE_ENTRY || index.offset || index.entry.scale != 1)
		return effect->scale == 1 ? value_plus(index, base.offset) : VALUE_UNKNOWN;
	index.entry.scale = effect->scale;
	index.entry.is_signed |= effect->is_signed;
	return value_plus(index, base.offset);
}

static void add(struct state *state, struct value base, const struct effect *effect,
		uint64_t address)
{
	struct value index = state->registers[effect->index];
	bool lowers_stack = effect->scale == -1 && effect->reg == state->arch->sp;

	set(state, effect->reg, sum(state, base, index, effect), address);
	if (lowers_stack) {
		state->difference = state->registers[effect->reg];
		state->minuend = base;
		state->subtrahend = index;
	}
}

static struct value table_entry(const struct state *state, struct value table,
				const struct effect *effect)
{
	if (table.base != BASE_ZERO || table.offset != (uint32_t)table.offset)
		return VALUE_UNKNOWN;
	// If the index came from another table, the bound that was checked is that table's.
	bool is_second_level = effect->index < MAX_REGISTERS &&
			       state->registers[effect->index].base == BASE_TABLE_ENTRY;

	return (struct value){ .base = BASE_TABLE_ENTRY,
			       .table = { table.offset, is_second_level ? 0 : state->table_count },
			       .entry.size = effect->scale,
			       .entry.scale = 1,
			       .entry.is_signed = effect->is_signed };
}

static struct value with_low_byte(struct value value, uint8_t byte)
{
	return value.base == BASE_ZERO ? value_plus(value, byte - (value.offset & 0xff))
				       : VALUE_UNKNOWN;
}

static void apply_effect(struct state *state, const struct effect *effect, uint64_t address)
{
	const struct value *registers = state->registers;
	struct value base = effect->base == NO_REGISTER ? (struct value){ .base = BASE_ZERO }
							: registers[effect->base];
	struct value result = value_plus(base, effect->offset);

	switch (effect->kind) {
	case EFFECT_STORE:
		store(state, result,
		      effect->reg == NO_REGISTER ? VALUE_UNKNOWN : registers[effect->reg]);
		return;
	case EFFECT_COMPARE:
		state->compared_count =
			(uint64_t)effect->offset < MAX_TABLE_COUNT ? effect->offset + 1 : 0;
		return;
	case EFFECT_SET_LOW_BYTE:
		result = with_low_byte(registers[effect->reg], effect->offset);
		break;
	case EFFECT_ADD:
		add(state, result, effect, address);
		return;
	case EFFECT_LOAD:
		result = state_load(state, result);
		break;
	case EFFECT_LOAD_ENTRY:
		result = table_entry(state, result, effect);
		break;
	}
	set(state, effect->reg, result, address);
}

void state_apply(struct state *state, const struct instruction *instruction, uint64_t address)
{
	for (unsigned i = 0; i < instruction->effect_count; i++)
		apply_effect(state, &instruction->effects[i], address);
	for (uint64_t left = instruction->overwritten; left; left &= left - 1)
		set(state, __builtin_ctzll(left), VALUE_UNKNOWN, address);
	if (instruction->flow == FLOW_BRANCH)
		state->table_count = instruction->checks_range ? state->compared_count : 0;
	if (instruction->flow == FLOW_SYSTEM_CALL)
		set(state, state->arch->result, VALUE_UNKNOWN, address);
}

void state_pass_call(struct state *state, uint64_t return_address)
{
	set(state, state->arch->result, VALUE_UNKNOWN, return_address - 1);
	set(state, state->arch->return_address, VALUE_UNKNOWN, return_address - 1);
	state->table_count = 0;
}
