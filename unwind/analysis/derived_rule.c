#include "unwind/analysis/derived_rule.h"

enum {
	WORD = 8
};

static struct value if_computable(struct value value)
{
	return value_is_computable(value) ? value : VALUE_UNKNOWN;
}

static uint64_t unchanged_registers(const struct arch *arch, const struct state *state)
{
	uint64_t unchanged = 0;

	for (unsigned reg = 0; reg < arch->register_count; reg++)
		unchanged |= (uint64_t)value_equal(state->registers[reg], value_of_register(reg))
			     << reg;
	return unchanged;
}

// In a prologue, a register may yet be saved relative to sp, and be restored relative to fp. The
// two addresses look unrelated, so the slot would be read before it has been written.
static bool may_be_saved_later(const struct state *state, unsigned reg)
{
	const struct store *saved = state_find_saved(state, value_of_register(reg));
	struct value restored = state->registers[reg];

	return saved && value_is_loaded(restored) &&
	       !value_is_related(saved->address, value_address(restored));
}

struct derived_rule derived_rule_at_return(const struct arch *arch, const struct state *state,
					   struct value return_address)
{
	struct derived_rule rule = {
		.return_address = if_computable(return_address),
		.second_opinion = VALUE_UNKNOWN,
		.sp = if_computable(state->registers[arch->sp]),
		.unchanged = unchanged_registers(arch, state),
		.lacks_frame_pointer = state->has_replaced_fp,
	};

	for (unsigned i = 0; i < arch->preserved_count - 1; i++) {
		unsigned reg = arch->preserved[i];

		rule.preserved[i] = may_be_saved_later(state, reg)
					    ? VALUE_UNKNOWN
					    : if_computable(state->registers[reg]);
	}
	return rule;
}

static bool has_frame_pointer(const struct state *state)
{
	unsigned fp = state->arch->fp;

	return value_equal(state_load(state, state->registers[fp]), value_of_register(fp));
}

// Each of the next three takes a value in terms of the function's start, and gives it in terms of
// the frame's registers and stack.

static struct value from_register(const struct state *state, unsigned reg, struct value wanted)
{
	struct value held = state->registers[reg];

	return value_is_related(held, wanted)
		       ? value_plus(value_of_register(reg), (uint64_t)wanted.offset - held.offset)
		       : VALUE_UNKNOWN;
}

// A frame pointer comes first, since it also holds on paths that allocate more of the stack.
static struct value from_registers(const struct arch *arch, const struct state *state,
				   struct value wanted)
{
	struct value found =
		has_frame_pointer(state) ? from_register(state, arch->fp, wanted) : VALUE_UNKNOWN;

	if (!value_is_computable(found))
		found = from_register(state, arch->sp, wanted);
	for (unsigned reg = arch->register_count; reg-- && !value_is_computable(found);)
		found = from_register(state, reg, wanted);
	return found;
}

static struct value from_frame(const struct arch *arch, const struct state *state,
			       struct value wanted)
{
	struct value found = from_registers(arch, state, wanted);

	for (uint32_t i = 0; i < state->store_count && !value_is_computable(found); i++) {
		const struct store *store = &state->stores[i];

		if (value_is_related(store->value, wanted))
			found = value_plus(value_at(from_registers(arch, state, store->address)),
					   (uint64_t)wanted.offset - store->value.offset);
	}
	return if_computable(found);
}

static struct value entry_value(const struct arch *arch, const struct state *state, unsigned reg)
{
	struct value wanted = value_of_register(reg);
	const struct store *saved = state_find_saved(state, wanted);

	if (value_equal(state->registers[reg], wanted))
		return wanted;
	if (saved)
		return value_at(from_frame(arch, state, saved->address));
	// Assembly may move the link register to another. Any other copy may be a loop's counter.
	return reg == arch->return_address ? from_registers(arch, state, wanted) : VALUE_UNKNOWN;
}

struct derived_rule derived_rule_since_start(const struct arch *arch, const struct state *state)
{
	struct value entry_sp = value_of_register(arch->sp);
	struct derived_rule rule = {
		.second_opinion = VALUE_UNKNOWN,
		.sp = from_frame(arch, state, entry_sp),
		.unchanged = unchanged_registers(arch, state),
		.lacks_frame_pointer = !has_frame_pointer(state),
	};

	if (arch->has_link_register) {
		rule.return_address = entry_value(arch, state, arch->return_address);
	} else {
		bool is_intact = value_equal(state_load(state, entry_sp), value_at(entry_sp));

		rule.return_address = is_intact ? value_at(rule.sp) : VALUE_UNKNOWN;
		rule.sp = if_computable(value_plus(rule.sp, WORD));
	}
	for (unsigned i = 0; i < arch->preserved_count - 1; i++)
		rule.preserved[i] = entry_value(arch, state, arch->preserved[i]);
	return rule;
}

struct value derived_frame_pointer(const struct arch *arch, const struct state *state)
{
	return has_frame_pointer(state) ? from_register(state, arch->sp, state->registers[arch->fp])
					: VALUE_UNKNOWN;
}

static void keep_if_same(struct value *value, struct value other)
{
	if (!value_equal(*value, other))
		*value = VALUE_UNKNOWN;
}

bool derived_rule_merge(struct derived_rule *rule, const struct derived_rule *other)
{
	struct value first = rule->return_address, second = other->return_address;

	if (value_equal(first, second)) {
		keep_if_same(&rule->sp, other->sp);
		for (size_t i = 0; i < ARRAY_SIZE(rule->preserved); i++)
			keep_if_same(&rule->preserved[i], other->preserved[i]);
		rule->unchanged &= other->unchanged;
		rule->lacks_frame_pointer |= other->lacks_frame_pointer;
		return true;
	}
	// One path may go by sp, and another by fp. Only a sample can show whether they agree.
	if (!value_is_computable(rule->second_opinion))
		rule->second_opinion = second;
	return (first.base != second.base || first.loads != second.loads) &&
	       value_equal(rule->second_opinion, second);
}

bool derived_rule_is_at_entry(const struct arch *arch, const struct derived_rule *rule)
{
	struct value sp = value_of_register(arch->sp);

	if (arch->has_link_register)
		return value_equal(rule->return_address, value_of_register(arch->return_address)) &&
		       value_equal(rule->sp, sp);
	return value_equal(rule->return_address, value_at(sp));
}
