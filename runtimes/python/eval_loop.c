#include "runtimes/python/eval_loop.h"

#include <string.h>
#include <sys/param.h>

#include "base/intern.h"
#include "base/text.h"
#include "runtimes/python/build.h"

enum {
	MAX_LOOP_SIZE = 1 << 20,
	JUMP_SIZE = 6, // On x86-64: 0f, 80 to 8f for the condition, and a distance.
	MIN_JUMPS_TO_COLD_PART = 32,
};

// A compiler moves the rare paths to a function of their own, whose symbol is lost in stripping.
// But no other function is the target of dozens of the loop's conditional jumps.
static bool find_cold_part(struct binary *binary, const struct function *loop, struct function *out)
{
	size_t size = MIN(loop->size, MAX_LOOP_SIZE);
	AUTO(free) uint8_t *code = mem_zalloc(size + 1);
	SCOPED(intern_free)
	INTERN(struct {
		uint64_t key;
		size_t jumps;
	}) targets = { 0 };

	size = elf_file_read(binary->file, loop->start, code, size);
	for (size_t at = 0; at + JUMP_SIZE <= size; at++) {
		int32_t distance;

		if (code[at] != 0x0f || code[at + 1] >> 4 != 8)
			continue;
		memcpy(&distance, &code[at + 2], sizeof(distance));

		uint64_t target = loop->start + at + JUMP_SIZE + distance;

		if (target - loop->start >= loop->size &&
		    binary_find_function(binary, target, out) && !out->name &&
		    ++intern_item(&targets, out->start)->jumps == MIN_JUMPS_TO_COLD_PART)
			return true;
	}
	return false;
}

static void add_part(eval_loop_parts *parts, const struct function *function, uint64_t bias,
		     bool is_instruction)
{
	uint64_t start = function->start + bias;

	vector_push(parts,
		    (struct eval_loop_part){ start, start + function->size, is_instruction });
}

static int compare_starts(const void *left, const void *right)
{
	const struct eval_loop_part *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

void eval_loop_find(struct binary *binary, uint64_t bias, eval_loop_parts *out)
{
	struct function loop = { 0 }, cold;

	vector_each (symbol, &binary->symbols.list) {
		const struct function *function = &symbol->function;
		bool is_instruction = text_starts_with(function->name, "_TAIL_CALL_");

		if (is_instruction || text_starts_with(function->name, PYTHON_EVAL_LOOP)) {
			add_part(out, function, bias, is_instruction);
			loop = *function;
		}
	}
	if (out->count == 1 && binary->file->header.e_machine == EM_X86_64 &&
	    find_cold_part(binary, &loop, &cold))
		add_part(out, &cold, bias, false);
	vector_sort(out, compare_starts);
}

const struct eval_loop_part *eval_loop_part_at(const eval_loop_parts *parts, uint64_t address)
{
	size_t count = vector_count_up_to(parts, start, address);

	return count && address < parts->items[count - 1].end ? &parts->items[count - 1] : NULL;
}
