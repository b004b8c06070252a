// record/pipeline/runtimes.h: finds the language runtimes in a live process, and lets each take
// part in its stacks.
#pragma once

#include "record/pipeline/objects.h"
#include "record/pipeline/processes.h"
#include "runtimes/runtime.h"

// One runtime in one process.
struct process_runtime {
	const struct runtime_type *type;
	void *state; // NULL if its version is not known.
	struct script_functions functions;
	uint32_t object; // A serial.
	uint64_t bias;
	uint32_t pid, tid; // Memory is read through either, since one of the two may have ended.
	struct process_runtime *next;
};

void process_runtimes_destroy(struct process_runtime *first);

struct runtime_finder {
	const struct arch *arch;
	struct objects *objects;
	const struct diagnostics *diagnostics;
	bool is_live; // Otherwise there is no memory to read, and none is found.
};

// For a mapping of an object that has been loaded. Quick once it has been seen.
void runtimes_examine(const struct runtime_finder *finder, struct process *process,
		      const struct mapping *mapping);
// For a new mapping. It is examined if its file has the name of a runtime.
void runtimes_on_mapping(const struct runtime_finder *finder, struct process *process,
			 const struct mapping *mapping);
// A child has the runtimes of its parent, but memory of its own.
void runtimes_on_fork(const struct runtime_finder *finder, const struct process *parent,
		      struct process *child);

enum step runtimes_step(struct process *process, const struct runtime_sample *sample,
			bool is_return, struct registers *registers);
// Returns whether a runtime has found a new function, or has yet to find its first.
bool runtimes_add_frames(struct process *process, const struct runtime_sample *sample,
			 stack_frame_list *frames);
