// A frame's rule is found by following its code to the returns, which needs no knowledge of where
// the function starts. Only where no return can be reached is the code followed from its start.
#include "unwind/analysis/analysis.h"

enum {
	FILE_BUDGET = 1 << 18, // Instructions, for one answer.
	GENERATED_BUDGET = 1 << 11, // These have to be read and decoded anew each time.
	MAX_STARTS_TRIED = 4,
};

static bool begin(struct flow_graph *graph)
{
	regions_bound_memory(&graph->regions);
	return listing_begin(&graph->listing,
			     graph->listing.binary ? FILE_BUDGET : GENERATED_BUDGET);
}

// Whether the frame is empty at the address, as at a function's start. A symbol alone does not
// prove that, since it may name a label or a function's cold part.
static bool is_entry(struct flow_graph *graph, uint64_t address, bool is_known_start)
{
	struct paths_result result = paths_to_returns(graph, address, false);

	if (result.verdict == PATHS_AGREE)
		return derived_rule_is_at_entry(graph->listing.arch, &result.rule);
	return is_known_start || result.has_made_frame;
}

// A call may be taken to return when it does not. An empty frame after it shows that, unless the
// caller is assembly that needs no frame, and no padding follows the call.
static bool is_fallen_into(struct flow_graph *graph, const struct block *block)
{
	return block->return_address == block->start && !graph->listing.arch->has_link_register &&
	       flow_call_outcome(graph, listing_callee_before(&graph->listing, block->start),
				 block->start) != CALL_NEVER_RETURNS;
}

static bool starts_function(struct flow_graph *graph, struct block *block)
{
	if (!block->is_judged) {
		bool is_possible =
			block->is_called || (!block->is_joined && !is_fallen_into(graph, block));

		block->starts_function =
			is_possible && is_entry(graph, block->start, block->is_called);
		block->is_judged = graph->listing.budget;
	}
	return block->starts_function;
}

static bool is_named(struct flow_graph *graph, const struct block *block)
{
	struct function function;

	return binary_find_function(graph->listing.binary, block->start, &function);
}

// Nameless code is also divided where it borders on other code, whatever its frame is there.
static bool is_boundary(struct flow_graph *graph, const struct region *region, struct block *block)
{
	return block == region->blocks.items || is_named(graph, block) ||
	       is_named(graph, block - 1) || starts_function(graph, block);
}

// The first block of the nameless function that holds the address, or NULL.
static struct block *find_first_block(struct flow_graph *graph, uint64_t address,
				      struct region *region)
{
	const struct region *found = regions_find(&graph->regions, &graph->listing, address);
	struct block *block = found ? region_block_at(found, address) : NULL;

	if (!block)
		return NULL;
	*region = *found;
	while (graph->listing.budget && !is_boundary(graph, region, block))
		block--;
	return graph->listing.budget && !is_named(graph, block) ? block : NULL;
}

bool analysis_find_function(struct flow_graph *graph, uint64_t address, struct function *out)
{
	struct region region;
	struct block *first = begin(graph) ? find_first_block(graph, address, &region) : NULL;

	if (!first)
		return false;
	struct block *next = first + 1, *end = region.blocks.items + region.blocks.count;

	while (next < end && graph->listing.budget && !is_boundary(graph, &region, next))
		next++;
	*out = (struct function){ .start = first->start,
				  .size = (next < end ? next->start : region.end) - first->start };
	return graph->listing.budget;
}

// Gives where the function that holds the address starts, and whether it is entered there.
static bool find_start(struct flow_graph *graph, uint64_t address, uint64_t *start)
{
	struct function function;
	struct region region;

	if (binary_find_function(graph->listing.binary, address, &function)) {
		*start = function.start;
		return is_entry(graph, *start, function.name && !strstr(function.name, ".cold"));
	}
	struct block *first = find_first_block(graph, address, &region);

	*start = first ? first->start : 0;
	return first && starts_function(graph, first);
}

// A function may share its end with those before it, or have been divided by mistake.
static struct paths_result derive_from_nearby_start(struct flow_graph *graph, uint64_t address,
						    bool is_return)
{
	struct paths_result result = { .verdict = PATHS_NONE };
	uint64_t start = address - is_return + 1;

	for (int i = 0; i < MAX_STARTS_TRIED && start && result.verdict == PATHS_NONE; i++) {
		if (find_start(graph, start - 1, &start))
			result = paths_from_start(graph, start, address, is_return);
	}
	return result;
}

static struct paths_result derive_from_start(struct flow_graph *graph, uint64_t function_start,
					     uint64_t address, bool is_return)
{
	if (graph->listing.binary)
		return derive_from_nearby_start(graph, address, is_return);
	if (function_start && begin(graph))
		return paths_from_start(graph, function_start, address, is_return);
	return (struct paths_result){ .verdict = PATHS_NONE };
}

struct paths_result analysis_derive(struct flow_graph *graph, uint64_t function_start,
				    uint64_t address, bool is_return)
{
	if (!begin(graph))
		return (struct paths_result){ .verdict = PATHS_NONE };
	struct paths_result ahead = paths_to_returns(graph, address, is_return);

	if (ahead.verdict == PATHS_AGREE && value_is_computable(ahead.rule.sp))
		return ahead;
	struct paths_result behind = derive_from_start(graph, function_start, address, is_return);

	if (behind.verdict == PATHS_NONE) {
		bool may_try_jump =
			ahead.verdict == PATHS_NONE && !is_return && graph->listing.binary;

		return may_try_jump ? paths_to_jump(graph, address) : ahead;
	}
	// Where only sp was missing, both must have the same return address.
	bool is_confirmed = behind.verdict == PATHS_AGREE &&
			    value_equal(ahead.rule.return_address, behind.rule.return_address);

	return ahead.verdict != PATHS_AGREE || is_confirmed ? behind : ahead;
}

// As alloca does, and realigning. Not every path is followed, so every instruction is looked at.
static bool moves_sp_by_a_variable(struct listing *listing, const struct function *function)
{
	unsigned sp = listing->arch->sp;

	for (uint64_t at = 0; at < function->size && listing->budget;) {
		struct instruction instruction = listing_at(listing, function->start + at);

		if (instruction.overwritten >> sp & 1)
			return true;
		for (unsigned i = 0; i < instruction.effect_count; i++) {
			if (instruction.effects[i].reg == sp &&
			    instruction.effects[i].kind == EFFECT_ADD)
				return true;
		}
		at += instruction.size;
	}
	return !listing->budget;
}

bool analysis_frame_pointer(struct flow_graph *graph, uint64_t address, bool is_return,
			    int32_t *out)
{
	struct function function;

	if (!begin(graph) ||
	    !binary_find_function(graph->listing.binary, address - is_return, &function) ||
	    moves_sp_by_a_variable(&graph->listing, &function))
		return false;
	struct paths_result result = derive_from_nearby_start(graph, address, is_return);

	*out = (int32_t)result.frame_pointer.offset;
	return result.verdict == PATHS_AGREE && value_is_computable(result.frame_pointer) &&
	       *out == result.frame_pointer.offset && *out >= 0;
}

bool analysis_call_may_reach(struct flow_graph *graph, uint64_t return_address, uint64_t address)
{
	uint64_t callee = listing_callee_before(&graph->listing, return_address);

	return !callee || !begin(graph) || flow_may_reach(graph, callee, address);
}
