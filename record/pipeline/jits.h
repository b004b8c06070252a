// record/pipeline/jits.h: the generated code of each process: its names, and how to unwind it.
#pragma once

#include "record/pipeline/trace_tables.h"
#include "unwind/frame.h"
#include "unwind/target.h"

struct jits;

struct jits *jits_create(const struct arch *arch, bool is_live, struct objects *objects,
			 struct trace_tables *tables, const struct diagnostics *diagnostics);
void jits_destroy(struct jits *jits);

// For a mapping of anonymous memory, or of a jitdump file.
void jits_on_mapping(struct jits *jits, const struct process *process,
		     const struct observed_mapping *mapping);
// Adds the names that a process published after the samples were taken, as Java does at exit.
void jits_add_late_names(struct jits *jits, const struct process *process);
void jits_on_end(struct jits *jits, const struct process *process); // Does that, and warns.
// Forgets the processes that are gone, and marks the others' objects as in use. No sample from
// before that time is still to come.
void jits_sweep(struct jits *jits, const struct processes *processes, uint64_t time);

// An address in a process's anonymous memory, at a time.
struct jit_spot {
	const struct process *process;
	const struct mapping *mapping;
	uint64_t address, time;
};

void jits_find_code(struct jits *jits, const struct jit_spot *spot, struct code *out);
// The result borrows `function`, which this fills in.
struct code_location jits_locate(struct jits *jits, const struct jit_spot *spot, bool is_return,
				 struct function *function);
// The same for a STACK_FRAME_STUB.
struct code_location jits_locate_stub(struct jits *jits, const struct process *process,
				      const struct stack_frame *frame, struct function *function);
