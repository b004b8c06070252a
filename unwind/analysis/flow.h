// unwind/analysis/flow.h: where control can go, whatever the registers hold.
#pragma once

#include "unwind/analysis/blocks.h"

// In rising order of certainty.
enum call_outcome {
	CALL_NEVER_RETURNS,
	CALL_MAY_RETURN, // Some of the way goes through code that is not known.
	CALL_RETURNS,
};

struct known_callee {
	uint64_t key; // Its address.
	enum call_outcome outcome;
};

// The owner sets up the listing. The rest starts as zero.
struct flow_graph {
	struct listing listing;
	struct regions regions;
	INTERN(struct known_callee) callees;
};

void flow_deinit(struct flow_graph *graph);

// The callee is 0 for an indirect call.
enum call_outcome flow_call_outcome(struct flow_graph *graph, uint64_t callee,
				    uint64_t return_address);
// False only if the function is sure not to get to the address, other than by making a call.
bool flow_may_reach(struct flow_graph *graph, uint64_t function, uint64_t address);
