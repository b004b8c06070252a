// record/pipeline/walker.h: turns one sample's raw state into its frames.
#pragma once

#include "record/pipeline/jits.h"
#include "record/pipeline/kernel_space.h"
#include "record/pipeline/precise.h"
#include "record/pipeline/runtimes.h"
#include "record/stack_tops.h"
#include "unwind/unwinder.h"

// All zeros is an empty one.
struct walked_stack {
	stack_frame_list frames; // The kernel's come first.
	enum trace_root root;
};

// What the pipeline knows about code, and shares among its parts.
struct code_tables {
	const struct arch *arch;
	struct objects *objects;
	struct jits *jits;
	struct kernel_space *kernel;
	const struct runtime_finder *runtimes;
};

struct walker {
	struct code_tables code;
	bool is_live;
	struct stack_tops *tops; // Or NULL.
	struct generated_rules *generated_rules;
	struct precise_state precise;
	uint64_t new_function_at; // The last sample in which a runtime found one; or 0.

	// The sample that is being walked.
	struct process *process;
	const struct observation *observed;
	struct runtime_sample sample;
};

void walker_init(struct walker *walker, struct code_tables code, bool is_live);
void walker_deinit(struct walker *walker);

// In the process that is being walked. Both the address and the result are in its terms, not in
// those of the file.
bool walker_find_function(struct walker *walker, uint64_t address, struct function *out);

// Replaces the contents of *out.
void walker_walk(struct walker *walker, struct process *process, const struct observation *observed,
		 struct walked_stack *out);
