#include "unwind/analysis/flow.h"

#include "base/text.h"

enum {
	MAX_CALL_DEPTH = 8,
	MAX_SEARCHED = 4096, // Instructions of one callee.
};

struct visited {
	uint64_t key;
};

// Visits each instruction that can be reached from the first.
struct search {
	struct listing *listing;
	VECTOR(uint64_t) pending;
	INTERN(struct visited) visited;
	uint64_t address; // Of the instruction that was given last.
};

static void search_deinit(struct search *search)
{
	vector_free(&search->pending);
	intern_free(&search->visited);
}

static void search_add(struct search *search, uint64_t address)
{
	size_t known = search->visited.count;

	if (intern_id(&search->visited, address) == known)
		vector_push(&search->pending, address);
}

// It goes past a call only if the user adds the return address.
static bool search_next(struct search *search, struct instruction *out)
{
	if (!search->pending.count)
		return false;
	search->address = search->pending.items[--search->pending.count];
	*out = listing_at(search->listing, search->address);
	if (out->flow == FLOW_BRANCH || out->flow == FLOW_JUMP)
		search_add(search, out->target);
	if (out->flow != FLOW_STOP && out->flow <= FLOW_BRANCH)
		search_add(search, search->address + out->size);
	return true;
}

static bool goes_anywhere(enum flow flow)
{
	return flow == FLOW_INDIRECT_JUMP || flow == FLOW_TAIL_CALL;
}

void flow_deinit(struct flow_graph *graph)
{
	listing_deinit(&graph->listing);
	regions_free(&graph->regions);
	intern_free(&graph->callees);
}

// Whether a symbol, unwind data or a direct call says so.
static bool is_known_start(struct flow_graph *graph, uint64_t address)
{
	struct function function;

	if (!graph->listing.binary)
		return false;
	if (binary_find_function(graph->listing.binary, address, &function))
		return function.start == address;
	return regions_have_call_to(&graph->regions, &graph->listing, address);
}

// The C and C++ libraries' functions whose code is out of sight, or ends in an indirect jump.
static bool is_named_as_never_returning(struct binary *binary, uint64_t address)
{
	static const char *const names[] = {
		"abort",
		"exit",
		"_exit",
		"_Exit",
		"quick_exit",
		"pthread_exit",
		"err",
		"errx",
		"verr",
		"verrx",
		"longjmp",
		"_longjmp",
		"siglongjmp",
		"__longjmp_chk",
		"__assert_fail",
		"__stack_chk_fail",
		"__chk_fail",
		"__cxa_throw",
		"__cxa_rethrow",
		"_Unwind_Resume",
		"_ZSt9terminatev",
	};
	struct function function;

	if (!binary_find_function(binary, address, &function) || !function.name)
		return false;
	size_t length = strcspn(function.name, "@");

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (strlen(names[i]) == length && text_starts_with(function.name, names[i]))
			return true;
	}
	return text_starts_with(function.name, "_ZSt") && strstr(function.name, "__throw_");
}

static enum call_outcome call_outcome(struct flow_graph *graph, uint64_t callee,
				      uint64_t return_address, unsigned depth);

static enum call_outcome search_for_return(struct flow_graph *graph, uint64_t function,
					   unsigned depth)
{
	SCOPED(search_deinit) struct search search = { .listing = &graph->listing };
	enum call_outcome outcome = CALL_NEVER_RETURNS;
	struct instruction instruction;

	search_add(&search, function);
	while (search_next(&search, &instruction)) {
		uint64_t next = search.address + instruction.size;

		if (instruction.flow == FLOW_RETURN)
			return CALL_RETURNS;
		if (search.visited.count > MAX_SEARCHED)
			return CALL_MAY_RETURN;
		if (goes_anywhere(instruction.flow))
			outcome = CALL_MAY_RETURN;
		if (instruction.flow == FLOW_CALL &&
		    call_outcome(graph, instruction.target, next, depth + 1) != CALL_NEVER_RETURNS)
			search_add(&search, next);
	}
	return graph->listing.budget ? outcome : CALL_MAY_RETURN;
}

static bool is_last_in_function(struct flow_graph *graph, uint64_t return_address)
{
	return is_known_start(graph, listing_skip_padding(&graph->listing, return_address));
}

static enum call_outcome call_outcome(struct flow_graph *graph, uint64_t callee,
				      uint64_t return_address, unsigned depth)
{
	if (!graph->listing.binary)
		return CALL_MAY_RETURN;
	if (is_last_in_function(graph, return_address))
		return CALL_NEVER_RETURNS;
	if (!callee || depth == MAX_CALL_DEPTH)
		return CALL_MAY_RETURN;
	size_t known = graph->callees.count;
	uint32_t id = intern_id(&graph->callees, callee);

	if (id == known && !is_named_as_never_returning(graph->listing.binary, callee)) {
		graph->callees.items[id].outcome = CALL_MAY_RETURN; // What a recursive call finds.

		enum call_outcome outcome = search_for_return(graph, callee, depth);

		graph->callees.items[id].outcome = outcome;
	}
	return graph->callees.items[id].outcome;
}

enum call_outcome flow_call_outcome(struct flow_graph *graph, uint64_t callee,
				    uint64_t return_address)
{
	return call_outcome(graph, callee, return_address, 0);
}

bool flow_may_reach(struct flow_graph *graph, uint64_t function, uint64_t address)
{
	SCOPED(search_deinit) struct search search = { .listing = &graph->listing };
	struct instruction instruction;

	search_add(&search, function);
	while (search_next(&search, &instruction)) {
		uint64_t next = search.address + instruction.size;

		if (search.address == address || next == address || goes_anywhere(instruction.flow))
			return true;
		if (instruction.flow == FLOW_CALL && !is_last_in_function(graph, next))
			search_add(&search, next);
	}
	return !graph->listing.budget;
}
