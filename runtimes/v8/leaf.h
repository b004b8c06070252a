// runtimes/v8/leaf.h: steps out of the sampled frame, whose code may have no frame of its own yet,
// or none any more.
#pragma once

#include "unwind/analysis/listing.h"
#include "unwind/analysis/value.h"

// The caller's registers in terms of the sampled ones.
struct leaf_rule {
	uint64_t key; // An address in the file.
	bool was_derived, makes_call;
	enum step status;
	struct value return_address, fp;
};

// The owner sets listing.arch. The rest starts as zero.
struct v8_leaves {
	struct listing listing;
	INTERN(struct leaf_rule) builtin_rules;
};

void v8_leaves_deinit(struct v8_leaves *leaves);

// STEP_UNSUPPORTED leaves it to the unwinder's own analysis. `is_marked` says that the frame
// pointer points at one of V8's own frames, and not at a function's.
enum step v8_leave_builtin(struct v8_leaves *leaves, const struct unwind_target *target,
			   const struct code *code, bool is_marked, struct registers *registers);
// For a compiled function. Baseline code calls a builtin to make its frame, before `prologue_end`;
// for other code that is 0.
enum step v8_leave_function(struct v8_leaves *leaves, const struct unwind_target *target,
			    uint64_t prologue_end, struct registers *registers);
