// How paths are followed. Each has a state of its own, and is dropped when it comes to where
// another has been with the same sp. One that comes with a different sp goes on, so that a loop
// that moves sp ends in a disagreement.
//
// The danger is a call that never returns: what follows it may be another function, with another
// frame. So paths with fewer calls are followed first, and a path whose calls are all proven to
// return overrules the others.
#include "unwind/analysis/paths.h"

#include <sys/param.h>

enum {
	WORD = 8,
	STACK_ALIGNMENT = 16, // At a call.
	MAX_PENDING = 512,
	MAX_STEPS = 1 << 15,
	MAX_CONFIRMING_STEPS = 512, // After the first path has arrived.
	MAX_STEPS_TO_JUMP = 256,
	MAX_UNBOUNDED_ENTRIES = 256,
	MAX_FUNCTION_SIZE = 1 << 20,
};

struct path {
	uint64_t address;
	uint64_t callee; // With is_after_call: the address is a return address, of a call to this.
	bool is_after_call, has_cloned;
	bool is_unproven; // It has passed a call that may never return.
	struct value unproven_sp; // The highest at such a call.
	struct state state;
};

struct visit {
	uint64_t key; // The address.
	struct value sp[2];
	unsigned count;
};

typedef VECTOR(struct path) path_list;

struct walk {
	struct flow_graph *graph;
	const struct arch *arch;
	uint64_t start, goal; // Both are 0 on the way to the returns.
	bool goal_is_return;

	path_list pending, past_calls;
	INTERN(struct visit) visits;
	size_t steps_left;
	bool has_met_call, has_met_goal;
	bool is_proven; // The result so far.
	struct paths_result result;
};

static bool is_first_visit(struct walk *walk, const struct path *path, uint64_t address)
{
	struct visit *visit = intern_item(&walk->visits, address);
	struct value sp = path->state.registers[walk->arch->sp];

	if (visit->count == ARRAY_SIZE(visit->sp) ||
	    (visit->count && value_equal(visit->sp[0], sp)))
		return false;
	visit->sp[visit->count++] = sp;
	return true;
}

static void fork_path(struct walk *walk, const struct path *path, uint64_t address)
{
	if (walk->pending.count < MAX_PENDING && is_first_visit(walk, path, address))
		vector_push(&walk->pending, *path)->address = address;
}

static void arrive(struct walk *walk, const struct path *path, const struct derived_rule *rule)
{
	struct paths_result *result = &walk->result;
	bool is_proven = !path->is_unproven;

	if (!value_is_computable(rule->return_address) || is_proven < walk->is_proven)
		return;
	if (result->verdict == PATHS_NONE || is_proven > walk->is_proven) {
		result->verdict = PATHS_AGREE;
		result->rule = *rule;
		walk->is_proven = is_proven;
		walk->steps_left = MIN(walk->steps_left, MAX_CONFIRMING_STEPS);
	} else if (!derived_rule_merge(&result->rule, rule)) {
		result->verdict = PATHS_DISAGREE;
	}
}

static void arrive_at_return(struct walk *walk, const struct path *path,
			     struct value return_address)
{
	// The stack is aligned for a call, so a frame that makes one holds more than the return
	// address. This path has run on into the next function.
	if (path->is_unproven && value_is_loaded(return_address) &&
	    !walk->arch->has_link_register &&
	    value_equal(value_address(return_address), path->unproven_sp))
		return;
	struct derived_rule rule = derived_rule_at_return(walk->arch, &path->state, return_address);

	arrive(walk, path, &rule);
}

static void arrive_at_goal(struct walk *walk, const struct path *path)
{
	struct derived_rule rule = derived_rule_since_start(walk->arch, &path->state);
	struct value frame_pointer = derived_frame_pointer(walk->arch, &path->state);

	if (walk->has_met_goal && !value_equal(frame_pointer, walk->result.frame_pointer))
		frame_pointer = VALUE_UNKNOWN;
	walk->result.frame_pointer = frame_pointer;
	walk->has_met_goal = true;
	if (path->has_cloned)
		walk->result.verdict = PATHS_NEW_THREAD;
	else
		arrive(walk, path, &rule);
}

static bool read_table_target(const struct listing *listing, struct value entry, uint32_t index,
			      uint64_t *target)
{
	uint64_t word = 0;
	unsigned unused_bits = 8 * (WORD - entry.entry.size);

	if (listing->read(listing->context, entry.table.address + index * entry.entry.size, &word,
			  entry.entry.size) != entry.entry.size)
		return false;
	if (entry.entry.is_signed)
		word = (int64_t)(word << unused_bits) >> unused_bits;
	*target = entry.offset + word * entry.entry.scale;
	return true;
}

// Where no bound is checked, a table may overlap others. An entry that leads to the code just after
// the jump belongs to it. So does an interpreter's label, if it leads to the goal from its own
// start.
static bool is_sure_target(const struct walk *walk, struct value entry, uint64_t target,
			   uint64_t after_jump)
{
	bool is_label = entry.entry.size == WORD && !entry.offset;

	return entry.table.count || target == after_jump ||
	       (walk->goal && is_label && target - walk->start < MAX_FUNCTION_SIZE);
}

static void follow_table(struct walk *walk, const struct path *path, struct value entry,
			 uint64_t next)
{
	struct listing *listing = &walk->graph->listing;
	uint32_t count = entry.table.count ? entry.table.count : MAX_UNBOUNDED_ENTRIES;
	uint64_t target, after_jump = listing_skip_padding(listing, next);

	if (entry.entry.size == WORD && !is_first_visit(walk, path, entry.table.address))
		return;
	for (uint32_t i = 0;
	     i < count && walk->steps_left && read_table_target(listing, entry, i, &target); i++) {
		walk->steps_left--;
		if (is_sure_target(walk, entry, target, after_jump))
			fork_path(walk, path, target);
	}
}

static void follow_indirect_jump(struct walk *walk, const struct path *path, struct value target,
				 uint64_t next)
{
	if (target.base == BASE_ZERO)
		fork_path(walk, path, target.offset);
	else if (target.base == BASE_TABLE_ENTRY)
		follow_table(walk, path, target, next);
}

static bool has_made_frame(const struct arch *arch, const struct state *state)
{
	struct value sp = state->registers[arch->sp];

	if (arch->has_link_register)
		return state_find_saved(state, value_of_register(arch->return_address));
	return value_is_related(sp, value_of_register(arch->sp)) && sp.offset < 0 &&
	       (sp.offset + WORD) % STACK_ALIGNMENT == 0;
}

static void meet_call(struct walk *walk, struct path *path, uint64_t callee)
{
	if (!walk->has_met_call)
		walk->result.has_made_frame = has_made_frame(walk->arch, &path->state);
	walk->has_met_call = true;
	state_pass_call(&path->state, path->address);
	path->is_after_call = true;
	path->callee = callee;
	if (walk->goal_is_return && path->address == walk->goal)
		arrive_at_goal(walk, path);
	else if (walk->past_calls.count < MAX_PENDING && is_first_visit(walk, path, path->address))
		vector_push(&walk->past_calls, *path);
}

static bool returns_from_call(struct walk *walk, struct path *path)
{
	enum call_outcome outcome = flow_call_outcome(walk->graph, path->callee, path->address);
	struct value sp = path->state.registers[walk->arch->sp];

	path->is_after_call = false;
	if (outcome == CALL_MAY_RETURN) {
		if (!path->is_unproven || !value_is_related(sp, path->unproven_sp) ||
		    sp.offset > path->unproven_sp.offset)
			path->unproven_sp = sp;
		path->is_unproven = true;
	}
	return outcome != CALL_NEVER_RETURNS;
}

static bool is_either(struct value number, const uint16_t choices[static 2])
{
	return number.base == BASE_ZERO &&
	       (number.offset == choices[0] || number.offset == choices[1]);
}

// Runs one instruction. False if the path ends there, or has been put aside.
static bool advance(struct walk *walk, struct path *path)
{
	const struct arch *arch = walk->arch;
	struct instruction instruction = listing_at(&walk->graph->listing, path->address);
	const struct value *registers = path->state.registers;
	struct value system_call = registers[arch->system_call_number];

	state_apply(&path->state, &instruction, path->address);
	path->address += instruction.size;
	switch (instruction.flow) {
	case FLOW_NEXT:
	case FLOW_PADDING:
		return true;
	case FLOW_SYSTEM_CALL:
		path->has_cloned |= is_either(system_call, arch->clone_calls);
		return !is_either(system_call, arch->exit_calls) || path->address == walk->goal;
	case FLOW_BRANCH:
		fork_path(walk, path, instruction.target);
		return is_first_visit(walk, path, path->address);
	case FLOW_JUMP:
		path->address = instruction.target;
		return is_first_visit(walk, path, path->address);
	case FLOW_INDIRECT_JUMP:
		follow_indirect_jump(walk, path, registers[instruction.target_register],
				     path->address);
		return false;
	case FLOW_CALL:
		meet_call(walk, path, instruction.target);
		return false;
	case FLOW_RETURN:
	case FLOW_TAIL_CALL:
		if (!walk->goal)
			arrive_at_return(walk, path, registers[instruction.target_register]);
		return false;
	default:
		return false;
	}
}

static void follow(struct walk *walk, struct path *path)
{
	if (path->is_after_call && !returns_from_call(walk, path))
		return;
	do {
		if (walk->goal && !walk->goal_is_return && path->address == walk->goal) {
			arrive_at_goal(walk, path);
			return;
		}
	} while (walk->steps_left && walk->steps_left-- && advance(walk, path));
}

static struct paths_result follow_all(struct walk *walk, struct path *path)
{
	walk->arch = walk->graph->listing.arch;
	walk->steps_left = MAX_STEPS;
	follow(walk, path);
	while (walk->steps_left && walk->result.verdict != PATHS_NEW_THREAD) {
		if (!walk->pending.count && !walk->is_proven) {
			path_list emptied = walk->pending;

			walk->pending = walk->past_calls;
			walk->past_calls = emptied;
		}
		if (!walk->pending.count)
			break;
		*path = walk->pending.items[--walk->pending.count];
		follow(walk, path);
	}
	vector_free(&walk->pending);
	vector_free(&walk->past_calls);
	intern_free(&walk->visits);
	return walk->result;
}

struct paths_result paths_to_returns(struct flow_graph *graph, uint64_t address, bool is_return)
{
	struct path path = { .address = address, .is_after_call = is_return };

	state_init(&path.state, graph->listing.arch);
	if (is_return) {
		path.callee = listing_callee_before(&graph->listing, address);
		state_pass_call(&path.state, address);
	}
	return follow_all(&(struct walk){ .graph = graph }, &path);
}

struct paths_result paths_to_jump(struct flow_graph *graph, uint64_t address)
{
	struct paths_result result = { .verdict = PATHS_NONE };
	struct instruction instruction;
	struct state state;
	unsigned steps = 0;

	state_init(&state, graph->listing.arch);
	do {
		instruction = listing_at(&graph->listing, address);
		state_apply(&state, &instruction, address);
		address = instruction.flow == FLOW_JUMP ? instruction.target
							: address + instruction.size;
	} while (++steps < MAX_STEPS_TO_JUMP &&
		 (instruction.flow == FLOW_NEXT || instruction.flow == FLOW_PADDING ||
		  instruction.flow == FLOW_JUMP));
	// The jump's target may read what is stored, which a sample's stack does not hold yet.
	if (instruction.flow != FLOW_INDIRECT_JUMP || state.store_count)
		return result;
	result.rule = derived_rule_at_return(state.arch, &state,
					     state.registers[instruction.target_register]);
	result.rule.ends_at_jump = true;
	if (value_is_computable(result.rule.return_address))
		result.verdict = PATHS_AGREE;
	return result;
}

struct paths_result paths_from_start(struct flow_graph *graph, uint64_t start, uint64_t address,
				     bool is_return)
{
	struct path path = { .address = start };

	state_init(&path.state, graph->listing.arch);
	return follow_all(&(struct walk){ .graph = graph,
					  .start = start,
					  .goal = address,
					  .goal_is_return = is_return },
			  &path);
}
