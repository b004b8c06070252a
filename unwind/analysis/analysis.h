// unwind/analysis/analysis.h: works out rules and function boundaries from instructions, for code
// that has no unwind data. The code may be hostile: each answer takes a bounded amount of work.
#pragma once

#include "unwind/analysis/paths.h"

// PATHS_AGREE if there is a rule. The function's start is 0 unless only the caller can know it.
struct paths_result analysis_derive(struct flow_graph *graph, uint64_t function_start,
				    uint64_t address, bool is_return);

// How far above sp the frame pointer is. False unless that is a constant of the address.
bool analysis_frame_pointer(struct flow_graph *graph, uint64_t address, bool is_return,
			    int32_t *out);

// For code in a file that neither a symbol nor unwind data covers. The function has no name.
bool analysis_find_function(struct flow_graph *graph, uint64_t address, struct function *out);

// False if the call before the return address is sure not to lead to the address, which is 0 for
// one in other code.
bool analysis_call_may_reach(struct flow_graph *graph, uint64_t return_address, uint64_t address);
