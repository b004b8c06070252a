#include "runtimes/v8/builtins.h"

#include "base/text.h"
#include "unwind/rules.h"

enum {
	MIN_SIZE = 512 << 10, // Of all builtins together.
};

// No symbol marks them in a stripped build, but nothing else that is so large lacks unwind data.
static void find_extent(struct v8_builtins *builtins, struct binary *binary)
{
	struct unwind_entry gap;
	GElf_Shdr text;

	if (!elf_file_section(binary->file, ".text", &text) || text.sh_size > UINT32_MAX)
		return;
	for (uint64_t at = 0; at < text.sh_size; at += MIN_SIZE) {
		if (binary_find_gap(binary, text.sh_addr + at, &gap) &&
		    gap.end - gap.start >= MIN_SIZE &&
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

void v8_builtins_init(struct v8_builtins *builtins, struct binary *binary)
{
	*builtins = (struct v8_builtins){ .file = binary->file };
	find_extent(builtins, binary);
	vector_each (symbol, &binary->symbols.list) {
		const struct function *function = &symbol->function;

		if (text_starts_with(function->name, "_ZN2v88internal11GCExtension2GCE") &&
		    function->size > builtins->gc.size)
			builtins->gc = (struct function){ function->start, .size = function->size };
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

bool v8_is_in_gc_call(const struct v8_builtins *builtins, const struct code *code, uint64_t address)
{
	return address - code->bias - builtins->gc.start < builtins->gc.size &&
	       !code->is_generated && code->rules && rules_file(code->rules) == builtins->file;
}
