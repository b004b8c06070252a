// V8's code breaks two assumptions of the unwinder's analysis: a builtin may make the frame of its
// caller, and a callee may change the number of arguments on the stack. But it is regular in
// another way, since it links a frame before it makes a call. So one path from the sampled address
// tells enough: as far as it returns, makes a frame, or makes a call.
#include "runtimes/v8/leaf.h"

#include <sys/param.h>

#include "unwind/analysis/state.h"
#include "unwind/rules.h"

enum {
	WORD = 8,
	MAX_BUILTIN_PATH = 128, // In instructions.
	MAX_FUNCTION_PATH = 32, // Longer than a prologue or an epilogue.
	WINDOW_SIZE = 256,
	MAX_RULES = 1 << 16,
};

// The instructions from the sampled address on.
struct window {
	uint64_t start;
	size_t size;
	uint8_t bytes[WINDOW_SIZE];
};

void v8_leaves_deinit(struct v8_leaves *leaves)
{
	listing_deinit(&leaves->listing);
	intern_free(&leaves->builtin_rules);
}

static size_t read_file(void *context, uint64_t address, void *out, size_t size)
{
	return elf_file_read(context, address, out, size);
}

static size_t read_window(void *context, uint64_t address, void *out, size_t size)
{
	const struct window *window = context;
	uint64_t at = address - window->start;

	if (at >= window->size)
		return 0;
	size = MIN(size, window->size - at);
	memcpy(out, window->bytes + at, size);
	return size;
}

// To add arguments, a builtin lowers sp and then copies the old ones and the return address down,
// with `mov %REG,(%rsp,%INDEX,8)`. Until then, the word at sp may be an older return address.
static bool shifts_arguments(const struct listing *listing, uint64_t address)
{
	uint8_t code[4];

	return listing->arch->elf_machine == EM_X86_64 &&
	       listing->read(listing->context, address, code, sizeof(code)) == sizeof(code) &&
	       (code[0] & 0xf9) == 0x48 && code[1] == 0x89 && (code[2] & 0xc7) == 0x04 &&
	       (code[3] & 0xc7) == 0xc4;
}

static struct leaf_rule rule_of_record(const struct state *state, struct value record)
{
	return (struct leaf_rule){ .status = STEP_DONE,
				   .return_address = state_load(state, value_plus(record, WORD)),
				   .fp = state_load(state, record) };
}

static struct leaf_rule follow_path(struct listing *listing, uint64_t address,
				    uint64_t prologue_end)
{
	const struct arch *arch = listing->arch;
	struct state state;

	for (state_init(&state, arch);;) {
		struct instruction instruction = listing_at(listing, address);
		struct value sp = state.registers[arch->sp];

		if (value_equal(sp, value_of_register(arch->sp)) &&
		    shifts_arguments(listing, address))
			return (struct leaf_rule){ .status = STEP_FAILED };
		if (instruction.flow == FLOW_CALL && address < prologue_end &&
		    !arch->has_link_register)
			return (struct leaf_rule){ .status = STEP_DONE,
						   .return_address = state_load(&state, sp),
						   .fp = state.registers[arch->fp] };
		state_apply(&state, &instruction, address);

		struct value fp = state.registers[arch->fp];

		if (fp.base == arch->sp && value_is_register_plus_constant(fp))
			return rule_of_record(&state, fp);
		switch (instruction.flow) {
		case FLOW_RETURN:
			return (struct leaf_rule){
				.status = STEP_DONE,
				.return_address = state.registers[instruction.target_register],
				.fp = fp
			};
		case FLOW_JUMP:
			address = instruction.target;
			break;
		case FLOW_NEXT:
		case FLOW_PADDING:
		case FLOW_BRANCH:
			address += instruction.size;
			break;
		default:
			return (struct leaf_rule){ .status = STEP_UNSUPPORTED };
		}
	}
}

// For a register, or a word of the stack that one points near. *sp is raised past that word.
static bool evaluate(const struct unwind_target *target, const struct registers *registers,
		     struct value value, uint64_t *out, uint64_t *sp)
{
	if (!registers_have(registers, value.base) || value.addend.sign || value.offset ||
	    value.loads > 1)
		return false;
	*out = registers->value[value.base];
	if (!value.loads)
		return true;
	uint64_t slot = *out + value.load_offsets[0];

	if (slot + WORD > *sp)
		*sp = slot + WORD;
	return slot >= registers->value[target->arch->sp] && target_read_word(target, slot, out);
}

static enum step apply(const struct unwind_target *target, const struct leaf_rule *rule,
		       struct registers *registers)
{
	const struct arch *arch = target->arch;
	uint64_t sp = registers->value[arch->sp], return_address, fp;

	if (rule->status != STEP_DONE)
		return rule->status;
	if (!evaluate(target, registers, rule->return_address, &return_address, &sp) ||
	    !evaluate(target, registers, rule->fp, &fp, &sp) || !return_address)
		return STEP_FAILED;
	*registers = (struct registers){ .pc = return_address };
	registers_set(registers, arch->sp, sp);
	registers_set(registers, arch->fp, fp);
	return STEP_DONE;
}

enum step v8_leave_builtin(struct v8_leaves *leaves, const struct unwind_target *target,
			   const struct code *code, struct registers *registers)
{
	struct listing *listing = &leaves->listing;
	uint64_t address = registers->pc - code->bias;

	if (leaves->builtin_rules.count >= MAX_RULES)
		intern_clear(&leaves->builtin_rules);
	struct leaf_rule *rule = intern_item(&leaves->builtin_rules, address);

	if (!rule->was_derived) {
		listing->read = read_file;
		listing->context = (void *)rules_file(code->rules);
		if (!listing_begin(listing, MAX_BUILTIN_PATH))
			return STEP_UNSUPPORTED;
		*rule = follow_path(listing, address, 0);
		rule->key = address;
		rule->was_derived = true;
	}
	return apply(target, rule, registers);
}

enum step v8_leave_function(struct v8_leaves *leaves, const struct unwind_target *target,
			    uint64_t prologue_end, struct registers *registers)
{
	struct listing *listing = &leaves->listing;
	struct window window = { .start = registers->pc };

	window.size = target->read_generated_code(target->context, window.start, window.bytes,
						  WINDOW_SIZE);
	if (!window.size || !listing_begin(listing, MAX_FUNCTION_PATH))
		return STEP_UNSUPPORTED;
	listing->read = read_window;
	listing->context = &window;

	struct leaf_rule rule = follow_path(listing, registers->pc, prologue_end);
	struct value fp = value_of_register(target->arch->fp);

	listing->context = NULL;
	if (rule.status == STEP_UNSUPPORTED) // It is in the function's body.
		rule = (struct leaf_rule){ .status = STEP_DONE,
					   .return_address = value_at(value_plus(fp, WORD)),
					   .fp = value_at(fp) };
	return apply(target, &rule, registers);
}
