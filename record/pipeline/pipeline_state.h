// record/pipeline/pipeline_state.h: what pipeline.c and apply.c share. Others use pipeline.h.
#pragma once

#include "record/pipeline/cgroup_names.h"
#include "record/pipeline/details.h"
#include "record/pipeline/heap.h"
#include "record/pipeline/mappings.h"
#include "record/pipeline/pipeline.h"
#include "record/pipeline/stacks.h"
#include "record/pipeline/waits.h"

struct pipeline {
	struct pipeline_setup setup;
	struct diagnostics diagnostics; // To the user, and into the trace.
	struct processes processes;
	struct cgroup_names cgroups;
	struct objects *objects;
	struct trace_tables *tables;
	struct jits *jits;
	struct runtime_finder runtimes;
	struct mappings mappings;
	struct kernel_space kernel;
	struct walker walker;
	struct walked_stack walked;
	struct stack_builder stacks;
	struct detail_buffers details;
	struct waits waits;
	struct heap_tracker heap;
	uint32_t off_cpu_event; // An index, or past the last.
	struct run_totals totals;
	bool has_failed_stacks;
	uint64_t flushed_at, swept_at;
};

// In pipeline.c.
void pipeline_describe_process(struct pipeline *pipeline, struct process *process);
// A sample's row, without its event and period. May start a new segment.
struct trace_sample pipeline_describe_sample(struct pipeline *pipeline, struct task task,
					     uint64_t time, const struct walked_stack *stack);
void pipeline_count_sample(struct pipeline *pipeline, enum trace_root root);
// Also counts it.
void pipeline_write_sample(struct pipeline *pipeline, const struct trace_sample *row,
			   enum trace_root root);

// In apply.c.
void pipeline_apply(struct pipeline *pipeline, const struct observation *observed);
