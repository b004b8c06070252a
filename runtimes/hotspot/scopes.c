// A scope is a method, a bytecode in it, and the scope into which it was inlined. The compilers
// note one wherever the JVM may have to look at the frame: at calls, at the polls in loops, and
// where a failed check leaves compiled code. That makes every caller exact.
//
// The sampled instruction usually has none. It gets that of the next such place that it leads to.
#include "runtimes/hotspot/scopes.h"

#include "runtimes/hotspot/emulation.h"
#include "runtimes/hotspot/numbers.h"

enum {
	MAX_INLINED = 256,
	MAX_SITE_FRAMES = 1 << 13, // For one blob. Then its sites start again.
	MAX_SEARCHED = 128, // Instructions.
	MAX_SLOW_PATH = 16,
};

// The first that is at the address or after it, or NULL.
static const struct pc_desc *desc_from(const struct blob *blob, uint64_t address)
{
	const struct nmethod *nmethod = &blob->nmethod;
	uint64_t offset = address - blob->code_start;
	size_t before = offset ? vector_count_up_to(&nmethod->pc_descs, offset, offset - 1) : 0;

	return before < nmethod->pc_descs.count ? &nmethod->pc_descs.items[before] : NULL;
}

static const struct pc_desc *desc_at(const struct blob *blob, uint64_t address)
{
	const struct pc_desc *desc = desc_from(blob, address);

	return desc && blob->code_start + desc->offset == address ? desc : NULL;
}

bool scopes_know(const struct blob *blob, uint64_t address)
{
	return desc_at(blob, address);
}

static struct instruction flow_at(const struct jvm *jvm, const struct blob *blob, uint64_t address)
{
	return instruction_at(jvm, blob_code(blob), address, DECODE_FLOW);
}

// A check branches to a few instructions that call the JVM, in the scope of the check.
static const struct pc_desc *desc_of_slow_path(const struct jvm *jvm, const struct blob *blob,
					       uint64_t address)
{
	for (int i = 0; i < MAX_SLOW_PATH; i++) {
		struct instruction instruction = flow_at(jvm, blob, address);

		address += instruction.size;
		if (instruction.flow == FLOW_CALL)
			return desc_at(blob, address);
		if (instruction.flow == FLOW_JUMP)
			address = instruction.target;
		else if (instruction.flow != FLOW_NEXT && instruction.flow != FLOW_PADDING)
			break;
	}
	return NULL;
}

static const struct pc_desc *desc_ahead(const struct jvm *jvm, const struct blob *blob,
					uint64_t address)
{
	const struct pc_desc *desc = desc_at(blob, address);

	for (int i = 0; i < MAX_SEARCHED && !desc; i++) {
		struct instruction instruction = flow_at(jvm, blob, address);

		address += instruction.size;
		if (instruction.flow == FLOW_STOP || instruction.flow == FLOW_RETURN ||
		    instruction.flow == FLOW_INDIRECT_JUMP)
			return NULL;
		if (instruction.flow == FLOW_JUMP)
			address = instruction.target;
		if (instruction.flow == FLOW_BRANCH)
			desc = desc_of_slow_path(jvm, blob, instruction.target);
		desc = desc ?: desc_at(blob, address);
	}
	return desc ?: desc_from(blob, address);
}

// NULL where only the blob's own method is known.
static const struct pc_desc *find_desc(const struct jvm *jvm, const struct blob *blob,
				       uint64_t address, bool is_return)
{
	if (address < blob->frame_complete || !blob->nmethod.pc_descs.count)
		return NULL;
	// Then each one holds for all the instructions since the one before.
	if (jvm->has_dense_scopes)
		return desc_from(blob, address + !is_return);
	return desc_ahead(jvm, blob, address);
}

// False if it had to add an unknown function.
static bool add_method(const struct java_walk *walk, uint64_t address, int64_t bytecode)
{
	const struct method *method = methods_find(walk->methods, walk->jvm, address, walk->time);

	if (!method) {
		vector_push(walk->named,
			    script_frame(script_functions_unknown(walk->jvm->functions), 0));
		return false;
	}
	uint32_t line = bytecode < 0 ? 0 : methods_line(walk->methods, walk->jvm, method, bytecode);

	vector_push(walk->named, script_frame(method->function, line));
	return true;
}

static bool add_scopes(const struct java_walk *walk, const struct nmethod *nmethod, uint32_t scope)
{
	bool is_named = true;

	for (int i = 0; scope && i < MAX_INLINED; i++) {
		struct cursor cursor = cursor_over(buffer_bytes(&nmethod->scopes));

		cursor_bytes(&cursor, scope);
		scope = cursor_unsigned5(&cursor, walk->jvm);

		// Both count from 1. Bytecode 0 is the method's entry.
		uint64_t method = cursor_unsigned5(&cursor, walk->jvm);
		uint32_t bytecode = cursor_unsigned5(&cursor, walk->jvm);

		is_named &= add_method(walk, member_of(&nmethod->metadata, 8 * (method - 1), 8),
				       bytecode ? bytecode - 1 : 0);
		if (cursor.overrun)
			break;
	}
	return is_named;
}

static void remember(struct nmethod *nmethod, uint64_t key, const stack_frame_list *frames,
		     size_t first)
{
	if (nmethod->frames.count > MAX_SITE_FRAMES) {
		intern_clear(&nmethod->sites);
		nmethod->frames.count = 0;
	}
	*intern_item(&nmethod->sites, key) =
		(struct site){ key, nmethod->frames.count, frames->count - first };
	for (size_t i = first; i < frames->count; i++)
		vector_push(&nmethod->frames, frames->items[i]);
}

void scopes_name(const struct java_walk *walk, struct blob *blob, uint64_t address, bool is_return)
{
	struct nmethod *nmethod = &blob->nmethod;
	uint64_t key = address << 1 | is_return;
	uint32_t known = intern_find(&nmethod->sites, key);
	size_t first = walk->named->count;

	if (walk->time < blob->is_sure_since) {
		add_method(walk, 0, -1);
	} else if (known != INTERN_NONE) {
		const struct site *site = &nmethod->sites.items[known];

		for (uint32_t i = 0; i < site->count; i++)
			vector_push(walk->named, nmethod->frames.items[site->first + i]);
	} else {
		const struct pc_desc *desc = find_desc(walk->jvm, blob, address, is_return);

		if (desc ? add_scopes(walk, nmethod, desc->scope)
			 : add_method(walk, nmethod->method,
				      address < blob->frame_complete ? 0 : -1))
			remember(nmethod, key, walk->named, first);
	}
}
