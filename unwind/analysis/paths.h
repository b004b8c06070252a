// unwind/analysis/paths.h: runs code symbolically, along each of its paths, to find a frame's rule.
#pragma once

#include "unwind/analysis/derived_rule.h"
#include "unwind/analysis/flow.h"

enum paths_verdict {
	PATHS_NONE, // None got there.
	PATHS_AGREE,
	PATHS_DISAGREE,
	PATHS_NEW_THREAD, // The way there starts a thread, so there is no caller.
};

struct paths_result {
	enum paths_verdict verdict;
	struct derived_rule rule; // If they agree.
	// On the way from the start: the frame pointer in terms of sp, if that is the same on all.
	struct value frame_pointer;
	// The first call was made as by a function that has set up its frame since the path began.
	bool has_made_frame;
};

struct paths_result paths_to_returns(struct flow_graph *graph, uint64_t address, bool is_return);
// For code that runs into an indirect jump with no branch, call or store on the way.
struct paths_result paths_to_jump(struct flow_graph *graph, uint64_t address);
struct paths_result paths_from_start(struct flow_graph *graph, uint64_t start, uint64_t address,
				     bool is_return);
