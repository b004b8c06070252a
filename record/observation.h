// record/observation.h: what a source tells the pipeline. Every pointer in it is borrowed.
#pragma once

#include "format/rows.h"
#include "symbolize/file_version.h"
#include "unwind/target.h"

enum observation_kind {
	OBSERVED_NOTHING, // Nothing has happened, but time has passed.
	OBSERVED_SAMPLE,
	OBSERVED_MAPPING,
	OBSERVED_KERNEL_MAPPING,
	OBSERVED_DATA_MAPPING, // It has no descriptor.
	OBSERVED_NAME,
	OBSERVED_ARGUMENTS,
	OBSERVED_RUNNING, // A process from before the recording. Its time is when it started.
	OBSERVED_FORK,
	OBSERVED_EXIT,
	OBSERVED_CGROUP, // A new one.
	OBSERVED_HEAP, // A change without a stack: of its `sample`, only `heap` is set.
	OBSERVED_RESIDENT_SIZE, // Of all the processes whose heaps are sampled.
	OBSERVED_SWITCH,
	OBSERVED_LOSS,
	OBSERVED_OVERFLOW, // From this time on, records of mappings and processes may be missing.
	OBSERVED_WARNING, // For the user and the trace, from a thread that does not own either.
};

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

// Where a sample's frames in user space are to come from.
enum user_stack_kind {
	USER_STACK_NOT_ASKED, // The recording has no call graphs.
	USER_STACK_NONE, // There are none, as in a kernel thread.
	USER_STACK_UNKNOWN, // There are some, but the sample does not lead to them.
	USER_STACK_COPY,
	USER_STACK_CHAIN,
	USER_STACK_FRAMES,
};

// Stack memory as it was at the instant of the sample.
struct stack_copy {
	struct bytes from_sp;
	const struct memory_range *ranges; // At other addresses.
	size_t range_count;
	bool was_cut; // Because the queue was nearly full.
	bool is_precise; // The registers' instruction pointer may be from an earlier instant.
	uint64_t interrupt_pc; // The one from this instant, or 0 if it is not known.
};

struct user_stack {
	enum user_stack_kind kind;
	union {
		struct stack_copy copy; // To be unwound from the sample's registers.
		struct bytes chain; // Addresses that the kernel found by frame pointers.
		struct bytes frames; // Addresses that another unwinder has found.
	};
};

// As perf_event gives them: a word for each bit of the mask, or no words.
struct perf_registers {
	uint64_t mask;
	struct bytes words;
};

// What is not known is 0.
struct observed_access {
	uint64_t address;
	uint64_t source; // Linux's union perf_mem_data_src.
	uint32_t latency;
	bool is_by_breakpoint; // On x86 the sample is then taken after the instruction.
};

// Memory that has been allocated, or freed, or both. An address of 0 stands for none.
struct observed_heap {
	uint64_t address, size;
	uint64_t old_address, old_size;
	uint64_t sequence,
		began; // What has a sequence number from `began` on is not the old memory.
	uint32_t thinning; // The sample stands for this many. 0 if it is none.
	bool is_mapping;
};

struct observed_sample {
	uint32_t event; // An index into the run's events.
	uint32_t cpu_plus_one;
	enum cpu_mode mode;
	uint64_t ip, period;
	uint64_t
		stream_id; // Unlike an event's id, it differs in each thread that has inherited it.
	uint64_t cgroup; // Its id, or 0 if not known.
	enum trace_wait wait; // For time off the CPU, if the source knows why.
	struct bytes fields; // A tracepoint's.
	struct bytes counter_values; // As the kernel gives them, until they are made into members.
	bool has_members; // They then stand in for `event` and `period`.
	struct bytes members;

	const struct observed_heap *heap; // Unless it is NULL, it stands in for those two as well.

	struct bytes kernel_chain; // Addresses, innermost first.
	struct perf_registers registers; // Of user space.
	struct user_stack user;
	uint64_t deferred_cookie; // Of the later record that has the user's chain, or 0.

	struct bytes branches; // Linux's struct perf_branch_entry, the latest first.
	struct observed_access access;
};

struct observed_mapping {
	uint64_t address, size, offset;
	const char *path;
	uint64_t device, inode, generation;
	struct bytes build_id; // What finds the file, where there is no descriptor.
	int fd; // The file that was mapped, or -1. The pipeline takes it over.
	struct file_version version; // Of that file, when it was found to be the mapped one.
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
		uint64_t overflow_end, resident_size;
		const char *warning;
		struct {
			uint64_t id;
			const char *path;
		} cgroup;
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

// The registers of user space, by their DWARF numbers. None are known if the sample has none.
struct registers observed_registers(const struct observed_sample *sample, const struct arch *arch);

// Copies an observation and all that it points to, into observation_size bytes of aligned memory.
size_t observation_size(const struct observation *observed);
const struct observation *observation_copy(const struct observation *observed, void *memory);
