// A scope is a method, a bytecode in it, and the scope into which it was inlined. The compilers
// note one wherever the JVM may have to look at the frame: at calls, at the polls in loops, and
// where a failed check leaves compiled code. That makes every caller exact.
//
// The sampled instruction usually has none. So each path from it is followed to its first noted
// place, and the sample gets the methods that all of those have in common. The thread is in these
// methods, or is sure to enter them next.
//
// A call of a stub, such as the one that copies arrays, has none either, and can take long. It gets
// only the methods that the noted place before it has too.
#include "runtimes/hotspot/scopes.h"

#include <sys/param.h>

#include "runtimes/hotspot/emulation.h"
#include "runtimes/hotspot/numbers.h"

enum {
	MAX_INLINED = 128,
	MAX_SITE_FRAMES = 1 << 13, // For one blob. Then its sites start again.
	MAX_SEARCHED = 2048, // Instructions, on all paths.
	MAX_PATHS = 64,
	MAX_TRAP_PATH = 32,
	TRAP_ENTRY_WITHIN = 256, // Of the start of its blob.
};

struct scope {
	uint64_t method;
	int64_t bytecode; // Negative if it is not known.
};

// Outermost first.
struct scope_chain {
	size_t count;
	struct scope scopes[MAX_INLINED];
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

// Leaves the chain as it is if there is no desc.
static void decode(const struct jvm *jvm, const struct nmethod *nmethod, const struct pc_desc *desc,
		   struct scope_chain *out)
{
	struct scope inner_first[MAX_INLINED];
	size_t count = 0;

	for (uint32_t offset = desc ? desc->scope : 0; offset; count++) {
		struct cursor cursor = cursor_over(buffer_bytes(&nmethod->scopes));

		cursor_bytes(&cursor, offset);
		offset = cursor_unsigned5(&cursor, jvm);

		// Both count from 1. Bytecode 0 is the method's entry.
		uint64_t method = cursor_unsigned5(&cursor, jvm);
		uint32_t bytecode = cursor_unsigned5(&cursor, jvm);

		if (cursor.overrun || count == MAX_INLINED)
			return;
		inner_first[count] =
			(struct scope){ member_of(&nmethod->metadata, 8 * (method - 1), 8),
					bytecode ? bytecode - 1 : 0 };
	}
	for (size_t i = 0; i < count; i++)
		out->scopes[i] = inner_first[count - 1 - i];
	out->count = count ?: out->count;
}

struct search {
	const struct jvm *jvm;
	const struct blob *blob;
	uint64_t trap_blob; // Or 0.
	uint64_t paths[MAX_PATHS]; // Where each starts.
	size_t path_count, steps;
	bool has_found;
	size_t common; // How many of the first one's scopes all have.
	struct scope_chain *first;
};

static struct instruction flow_at(const struct search *search, uint64_t address)
{
	return instruction_at(search->jvm, blob_code(search->blob), address, DECODE_FLOW);
}

// At least 1, for the blob's own method.
static size_t count_common(const struct scope_chain *left, const struct scope_chain *right)
{
	const struct scope *a = left->scopes, *b = right->scopes;
	size_t same = 1;

	while (same < MIN(left->count, right->count) &&
	       a[same - 1].bytecode == b[same - 1].bytecode && a[same].method == b[same].method)
		same++;
	return same;
}

static void end_path(struct search *search, const struct pc_desc *desc)
{
	struct scope_chain other;

	other.count = 0;
	decode(search->jvm, &search->blob->nmethod, desc,
	       search->has_found ? &other : search->first);
	if (desc && !search->has_found)
		search->has_found = true;
	else
		search->common = MIN(search->common, count_common(search->first, &other));
}

static void add_path(struct search *search, uint64_t address)
{
	for (size_t i = 0; i < search->path_count; i++) {
		if (search->paths[i] == address)
			return;
	}
	if (search->path_count < MAX_PATHS)
		search->paths[search->path_count++] = address;
	else
		end_path(search, NULL);
}

// The optimising compiler leaves its code by a trap where a check fails, in the check's own scope.
static const struct pc_desc *desc_of_trap(const struct search *search, uint64_t address)
{
	for (int i = 0; i < MAX_TRAP_PATH && search->trap_blob; i++) {
		struct instruction instruction = flow_at(search, address);

		address += instruction.size;
		if (instruction.flow == FLOW_CALL &&
		    instruction.target - search->trap_blob < TRAP_ENTRY_WITHIN)
			return desc_at(search->blob, address);
		if (instruction.flow == FLOW_JUMP)
			address = instruction.target;
		else if (instruction.flow != FLOW_NEXT && instruction.flow != FLOW_PADDING)
			break;
	}
	return NULL;
}

// A call's desc is at the address after it. A path that starts there may not have made the call:
// that address can be the target of a jump, and after a trap it always is.
static const struct pc_desc *desc_at_path_start(const struct search *search, uint64_t address)
{
	const struct pc_desc *desc = desc_at(search->blob, address);

	return desc && !blob_has_call_before(search->jvm, search->blob, address) ? desc : NULL;
}

static void follow_path(struct search *search, uint64_t address)
{
	const struct pc_desc *desc = desc_at_path_start(search, address);

	while (!desc && search->steps++ < MAX_SEARCHED) {
		struct instruction instruction = flow_at(search, address);
		enum flow flow = instruction.flow;

		address += instruction.size;
		if (flow == FLOW_STOP || flow == FLOW_RETURN || flow == FLOW_INDIRECT_JUMP)
			break;
		if (flow == FLOW_BRANCH && (desc = desc_of_trap(search, instruction.target)))
			break;
		if (flow == FLOW_BRANCH)
			add_path(search, address);
		if (flow == FLOW_BRANCH || flow == FLOW_JUMP) {
			add_path(search, instruction.target);
			return;
		}
		desc = desc_at(search->blob, address);
	}
	end_path(search, desc);
}

// The last call, poll or check that precedes the address in the code, or NULL.
static const struct pc_desc *desc_before(const struct search *search, uint64_t address)
{
	const struct blob *blob = search->blob;
	const struct nmethod *nmethod = &blob->nmethod;
	size_t count = vector_count_up_to(&nmethod->pc_descs, offset, address - blob->code_start);
	const struct pc_desc *desc = count ? &nmethod->pc_descs.items[count - 1] : NULL;
	uint64_t at = MAX(blob->frame_complete, blob->code_start + (desc ? desc->offset : 0));

	for (int step = 0; at < address; step++) {
		struct instruction instruction = flow_at(search, at);

		if (!instruction.size || step == MAX_SEARCHED)
			return NULL;
		if (instruction.flow == FLOW_BRANCH)
			desc = desc_of_trap(search, instruction.target) ?: desc;
		at += instruction.size;
	}
	return desc;
}

static void narrow_to_stub_call(struct search *search, uint64_t address)
{
	const struct pc_desc *desc = desc_before(search, address);
	struct scope_chain *chain = search->first, before;

	before.count = 0;
	decode(search->jvm, &search->blob->nmethod, desc, &before);
	chain->count = MIN(chain->count, count_common(chain, &before));

	size_t last = chain->count - 1;

	if (!before.count || before.scopes[last].bytecode != chain->scopes[last].bytecode)
		chain->scopes[last].bytecode = -1;
}

static void find_scopes(const struct jvm *jvm, const struct blob *blob, uint64_t address,
			bool is_return, struct scope_chain *out)
{
	bool is_prologue = address < blob->frame_complete;
	struct search search = {
		jvm,	     blob, .paths = { address }, .path_count = 1, .common = MAX_INLINED,
		.first = out
	};

	out->count = 1;
	out->scopes[0] = (struct scope){ blob->nmethod.method, is_prologue ? 0 : -1 };
	if (is_prologue || !blob->nmethod.pc_descs.count)
		return;
	// With dense scopes, each place stands for all the instructions since the one before.
	if (jvm->has_dense_scopes || (is_return && scopes_know(blob, address))) {
		decode(jvm, &blob->nmethod, desc_from(blob, address + !is_return), out);
		return;
	}
	search.trap_blob =
		jvm_word(jvm, jvm->library.variables[VAR_TRAP_BLOB]
				      ?: jvm->library.variables[VAR_OPTIMIZER_TRAP_BLOB]);
	for (size_t i = 0; i < search.path_count && !(search.has_found && search.common == 1); i++)
		follow_path(&search, search.paths[i]);
	out->count = MIN(out->count, search.common);
	if (is_return)
		narrow_to_stub_call(&search, address);
}

// False if it had to add an unknown function.
static bool add_scope(const struct java_walk *walk, struct scope scope)
{
	const struct method *method =
		methods_find(walk->methods, walk->jvm, scope.method, walk->time);

	vector_push(walk->named,
		    method ? methods_frame(walk->methods, walk->jvm, method, scope.bytecode)
			   : unknown_frame(walk->jvm));
	return method;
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
	struct scope_chain chain;
	bool is_named = true;

	if (walk->time < blob->is_sure_since) {
		vector_push(walk->named, unknown_frame(walk->jvm));
		return;
	}
	if (known != INTERN_NONE) {
		const struct site *site = &nmethod->sites.items[known];

		for (uint32_t i = 0; i < site->count; i++)
			vector_push(walk->named, nmethod->frames.items[site->first + i]);
		return;
	}
	find_scopes(walk->jvm, blob, address, is_return, &chain);
	while (chain.count--)
		is_named &= add_scope(walk, chain.scopes[chain.count]);
	if (is_named)
		remember(nmethod, key, walk->named, first);
}
