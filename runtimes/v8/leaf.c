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
	MAX_PATHS = 4,
	WINDOW_SIZE = 256,
	MAX_RULES = 1 << 16,
};

// DWARF's numbers.
enum {
	RCX = 2,
	X2 = 2,
	X17 = 17,
};

struct path {
	uint64_t address;
	struct state state;
};

struct search {
	struct listing *listing;
	uint64_t prologue_end;
	size_t path_count;
	struct path paths[MAX_PATHS];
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

// V8 jumps to a function or to the next handler through these, and through others within a switch.
static bool is_tail_call(const struct arch *arch, const struct instruction *jump)
{
	bool is_copied = jump->effect_count && jump->effects[0].kind == EFFECT_SET;
	unsigned reg = is_copied ? jump->effects[0].base : jump->target_register;

	return arch->elf_machine == EM_X86_64 ? reg == RCX : reg == X2 || reg == X17;
}

static struct leaf_rule rule_of(struct value return_address, struct value fp)
{
	return (struct leaf_rule){ .status = STEP_DONE,
				   .return_address = return_address,
				   .fp = fp };
}

// For code that has no frame when sp has this value.
static struct leaf_rule frameless_rule(const struct state *state, struct value sp)
{
	const struct arch *arch = state->arch;

	return rule_of(arch->has_link_register ? state->registers[arch->return_address]
					       : state_load(state, sp),
		       state->registers[arch->fp]);
}

// Returns whether the path has decided the rule. It may add other paths.
static bool follow_path(struct search *search, struct path *path, struct leaf_rule *out)
{
	struct listing *listing = search->listing;
	const struct arch *arch = listing->arch;
	struct state *state = &path->state;
	struct value fixed_sp = VALUE_UNKNOWN; // Before a register was subtracted from it.

	for (;;) {
		uint64_t address = path->address;
		struct instruction instruction = listing_at(listing, address);
		struct value sp = state->registers[arch->sp];

		if (value_is_register_plus_constant(sp))
			fixed_sp = sp;
		if (shifts_arguments(listing, address)) {
			*out = frameless_rule(state,
					      value_equal(sp, fixed_sp) ? VALUE_UNKNOWN : fixed_sp);
			return true;
		}
		if (instruction.flow == FLOW_CALL) {
			if (address < search->prologue_end && !arch->has_link_register)
				*out = frameless_rule(state, sp);
			else
				out->makes_call = true;
			return true;
		}
		state_apply(state, &instruction, address);
		path->address += instruction.size;

		struct value fp = state->registers[arch->fp];

		if (fp.base == arch->sp && value_is_register_plus_constant(fp)) {
			*out = rule_of(state_load(state, value_plus(fp, WORD)),
				       state_load(state, fp));
			return true;
		}
		switch (instruction.flow) {
		case FLOW_RETURN:
			*out = rule_of(state->registers[instruction.target_register], fp);
			return true;
		case FLOW_INDIRECT_JUMP:
			if (!is_tail_call(arch, &instruction))
				return false;
			*out = frameless_rule(state, sp);
			return true;
		case FLOW_BRANCH:
			if (search->path_count < MAX_PATHS)
				search->paths[search->path_count++] =
					(struct path){ instruction.target, *state };
			break;
		case FLOW_JUMP:
			path->address = instruction.target;
			break;
		case FLOW_STOP:
			return false;
		default:
			break;
		}
	}
}

// Its status is STEP_UNSUPPORTED if the code makes a call first, or if no path tells.
static struct leaf_rule derive(struct listing *listing, uint64_t address, uint64_t prologue_end)
{
	struct leaf_rule rule = { .status = STEP_UNSUPPORTED };
	struct search search = { listing, prologue_end, .path_count = 1 };

	search.paths[0].address = address;
	state_init(&search.paths[0].state, listing->arch);
	for (size_t i = 0; i < search.path_count; i++) {
		if (follow_path(&search, &search.paths[i], &rule))
			break;
	}
	return rule;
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

static enum step leave_frame(const struct unwind_target *target, struct registers *registers)
{
	struct value fp = value_of_register(target->arch->fp);
	struct leaf_rule rule = rule_of(value_at(value_plus(fp, WORD)), value_at(fp));

	return apply(target, &rule, registers);
}

enum step v8_leave_builtin(struct v8_leaves *leaves, const struct unwind_target *target,
			   const struct code *code, bool is_marked, struct registers *registers)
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
		*rule = derive(listing, address, 0);
		rule->key = address;
		rule->was_derived = true;
	}
	// A builtin that reaches a call has a frame, which is marked. The exception is the
	// deoptimizer's entry, which makes calls without one: the frame pointer is then the
	// function's.
	return rule->makes_call && is_marked ? leave_frame(target, registers)
					     : apply(target, rule, registers);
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

	struct leaf_rule rule = derive(listing, registers->pc, prologue_end);

	listing->context = NULL;
	return rule.status == STEP_UNSUPPORTED ? leave_frame(target, registers)
					       : apply(target, &rule, registers);
}
