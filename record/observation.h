// record/observation.h: what a source tells the pipeline. Every pointer in it is borrowed.
#pragma once

#include "format/rows.h"

enum observation_kind {
	OBSERVED_NOTHING, // Only that time has passed.
	OBSERVED_SAMPLE,
	OBSERVED_MAPPING,
	OBSERVED_KERNEL_MAPPING,
	OBSERVED_NAME,
	OBSERVED_ARGUMENTS,
	OBSERVED_RUNNING, // A process from before the recording. Its time is when it started.
	OBSERVED_FORK,
	OBSERVED_EXIT,
	OBSERVED_SWITCH,
	OBSERVED_LOSS,
};

struct registers;

enum cpu_mode {
	MODE_USER,
	MODE_KERNEL,
	MODE_OTHER
};

// One event of a group that was read with a sample.
struct observed_member {
	uint64_t period; // Its increase.
	uint32_t event;
};

struct observed_sample {
	uint32_t event; // An index into the run's events.
	uint32_t cpu_plus_one;
	enum cpu_mode mode;
	uint64_t ip, period;
	enum trace_wait wait; // For time off the CPU, if the source knows why.
	struct bytes fields; // A tracepoint's.
	struct bytes counter_values; // As the kernel gives them, until they are made into members.
	bool has_members; // They then stand in for `event` and `period`.
	struct bytes members;

	enum trace_call_graph call_graph;
	struct bytes callchain; // Words, with perf_event's context markers.

	bool cannot_unwind; // The registers are those of another instruction set.
	uint64_t register_mask;
	struct bytes registers; // Of user space: a word for each bit of the mask, or none.
	struct bytes stack;
	bool stack_was_cut; // For want of room in the queue.
	// In place of that group, for a thread that stands still while its stack is read.
	const struct registers *stopped;
};

struct observed_mapping {
	uint64_t address, size, offset;
	const char *path;
	uint64_t device, inode, generation;
	struct bytes build_id; // What finds the file, where there is no descriptor.
	int fd; // The very file that was mapped, or -1. The pipeline takes it over.
};

struct observed_name {
	const char *text;
	bool is_exec;
};

struct observed_arguments {
	struct bytes words;
	uint64_t read_since; // They are not those of a program that started after this.
};

struct observed_fork {
	uint32_t parent_pid, parent_tid;
};

struct observation {
	enum observation_kind kind;
	uint32_t pid, tid;
	uint64_t time;
	union {
		struct observed_sample sample;
		struct observed_mapping mapping;
		struct observed_name name;
		struct observed_arguments arguments;
		struct observed_fork fork;
		struct {
			bool is_out, is_preemption;
		} context_switch;
		struct {
			enum trace_loss_kind kind;
			uint64_t count;
			bool is_summary; // Of losses that were reported before.
		} loss;
	};
};
