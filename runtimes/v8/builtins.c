#include "runtimes/v8/builtins.h"

#include "base/text.h"
#include "unwind/analysis/state.h"
#include "unwind/rules.h"

enum {
	WORD = 8,
	LEAST_SIZE = 512 << 10, // Of all builtins together.
	MAX_PATH = 128, // Instructions.
	MAX_RULES = 1 << 16,
};

// No symbol marks them in a stripped build, but nothing else that is so large lacks unwind data.
static void find_extent(struct v8_builtins *builtins, struct binary *binary)
{
	struct unwind_entry gap;
	GElf_Shdr text;

	if (!elf_file_section(binary->file, ".text", &text) || text.sh_size > UINT32_MAX)
		return;
	for (uint64_t at = 0; at < text.sh_size; at += LEAST_SIZE) {
		if (binary_find_gap(binary, text.sh_addr + at, &gap) &&
		    gap.end - gap.start >= LEAST_SIZE &&
		    gap.end - gap.start > builtins->end - builtins->start) {
			builtins->start = gap.start;
			builtins->end = gap.end;
		}
	}
}

static enum v8_builtin kind_of(const char *name)
{
	if (text_starts_with(name, "Builtins_Interpreter") ||
	    text_starts_with(name, "Builtins_Baseline"))
		return V8_BUILTIN_DISPATCH;
	return text_ends_with(name, "Handler") ? V8_BUILTIN_HANDLER : V8_BUILTIN_NAMED;
}

static size_t read_file(void *context, uint64_t address, void *out, size_t size)
{
	return elf_file_read(context, address, out, size);
}

void v8_builtins_init(struct v8_builtins *builtins, struct binary *binary, const struct arch *arch)
{
	*builtins = (struct v8_builtins){ .file = binary->file,
					  .listing = { arch, .read = read_file } };
	find_extent(builtins, binary);
	vector_each (symbol, &binary->symbols.list) {
		const struct function *function = &symbol->function;

		if (function->start >= builtins->start && function->start < builtins->end)
			vector_push(&builtins->ranges,
				    (struct builtin_range){ function->start,
							    function->start + function->size,
							    kind_of(function->name) });
	}
}

void v8_builtins_deinit(struct v8_builtins *builtins)
{
	vector_free(&builtins->ranges);
	listing_deinit(&builtins->listing);
	intern_free(&builtins->rules);
}

enum v8_builtin v8_builtin_at(const struct v8_builtins *builtins, const struct code *code,
			      uint64_t address)
{
	address -= code->bias;
	if (code->is_generated || !code->rules || address < builtins->start ||
	    address >= builtins->end || rules_file(code->rules) != builtins->file)
		return V8_NOT_BUILTIN;
	size_t count = vector_count_up_to(&builtins->ranges, start, address);
	const struct builtin_range *range = count ? &builtins->ranges.items[count - 1] : NULL;

	return range && address < range->end ? range->kind : V8_BUILTIN_UNNAMED;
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

// Some builtins make the frame of their caller, and return with more on the stack than they found,
// which the unwinder takes for a mistake. This follows one path, until it returns or makes a frame.
static enum step derive(struct listing *listing, struct builtin_rule *rule)
{
	const struct arch *arch = listing->arch;
	uint64_t address = rule->key;
	struct state state;

	state_init(&state, arch);
	for (bool goes_on = listing_begin(listing, MAX_PATH); goes_on;) {
		struct instruction instruction = listing_at(listing, address);

		if (value_equal(state.registers[arch->sp], value_of_register(arch->sp)) &&
		    shifts_arguments(listing, address))
			return STEP_FAILED;
		state_apply(&state, &instruction, address);

		struct value fp = state.registers[arch->fp];

		if (fp.base == arch->sp && value_is_register_plus_constant(fp)) {
			rule->return_address = state_load(&state, value_plus(fp, WORD));
			rule->fp = state_load(&state, fp);
			return STEP_DONE;
		}
		if (instruction.flow == FLOW_RETURN) {
			rule->return_address = state.registers[instruction.target_register];
			rule->fp = fp;
			return STEP_DONE;
		}
		address = instruction.flow == FLOW_JUMP ? instruction.target
							: address + instruction.size;
		goes_on = instruction.flow == FLOW_NEXT || instruction.flow == FLOW_PADDING ||
			  instruction.flow == FLOW_BRANCH || instruction.flow == FLOW_JUMP;
	}
	return STEP_UNSUPPORTED;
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

enum step v8_builtin_step(struct v8_builtins *builtins, const struct unwind_target *target,
			  const struct code *code, struct registers *registers)
{
	const struct arch *arch = target->arch;
	uint64_t sp = registers->value[arch->sp], return_address, fp;

	if (builtins->rules.count >= MAX_RULES)
		intern_clear(&builtins->rules);
	struct builtin_rule *rule = intern_item(&builtins->rules, registers->pc - code->bias);

	if (!rule->was_derived) {
		builtins->listing.context = (void *)rules_file(code->rules);
		rule->status = derive(&builtins->listing, rule);
		rule->was_derived = true;
	}
	if (rule->status != STEP_DONE)
		return rule->status;
	if (!evaluate(target, registers, rule->return_address, &return_address, &sp) ||
	    !evaluate(target, registers, rule->fp, &fp, &sp))
		return STEP_UNSUPPORTED;
	*registers = (struct registers){ .pc = return_address };
	registers_set(registers, arch->sp, sp);
	registers_set(registers, arch->fp, fp);
	return STEP_DONE;
}
