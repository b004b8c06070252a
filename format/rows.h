// format/rows.h: what a trace holds, as one struct per table. docs/internals/format.md gives each
// field's meaning. Text is never NULL when read; when written, NULL stands for "".
#pragma once

#include "base/bytes.h"

// Chunk types, in the order in which a writer flushes them: definitions before their users.
enum trace_table {
	TRACE_RUNS = 1,
	TRACE_EVENTS,
	TRACE_PROCESSES,
	TRACE_THREADS,
	TRACE_OBJECTS,
	TRACE_MAPPINGS,
	TRACE_FUNCTIONS,
	TRACE_LOCATIONS,
	TRACE_STACKS,
	TRACE_SAMPLES,
	TRACE_LATE_NAMES,
	TRACE_SOURCES,
	TRACE_LOSSES,
	TRACE_NOTES,
	TRACE_ENDS,
	TRACE_COUNTS,
	TRACE_HEAP_CHANGES,
	TRACE_TABLE_LIMIT,
};

enum trace_call_graph {
	CALL_GRAPH_NONE,
	CALL_GRAPH_UNWIND,
	CALL_GRAPH_FRAME_POINTERS,
};

enum trace_run_flag {
	RUN_USER_ONLY = 1 << 0, // The kernel was not sampled.
	RUN_ATTACHED = 1 << 1, // The command, if any, was not what was sampled.
	RUN_SYSTEM_WIDE = 1 << 2,
	RUN_HAS_RANK = 1 << 3,
	RUN_ROTATED = 1 << 4, // It is one period of a longer recording.
};

// What the recorder was allowed to do, and so which remedies are open to its user.
enum trace_rights_flag {
	RIGHTS_ROOT = 1 << 0,
	RIGHTS_LIMITED_LOCKING = 1 << 1, // It could not lock memory for large rings.
};

// Whether BPF copied the stacks past the kernel's limit, or why not.
enum trace_bpf {
	BPF_USE_UNKNOWN, // Or it does not apply.
	BPF_USE_ACTIVE,
	BPF_USE_DENIED,
	BPF_USE_UNSUPPORTED, // By the kernel.
	BPF_USE_NOT_BUILT,
	BPF_USE_NOT_ASKED, // The user chose a small stack copy.
	BPF_USE_TRACEPOINTS, // All the events are tracepoints, which cannot have it.
	BPF_USE_LIMIT,
};

#define IMPORT_SAMPLER "perf.data"
#define PTRACE_SAMPLER "ptrace"
#define COUNTING_SAMPLER "stat" // The run has counts, and no samples.

// Opens every segment of a run.
struct trace_run {
	uint64_t id; // Random, and the same in each of the run's segments.
	uint32_t index, planned; // Run 0 of 5.
	uint32_t flags, rank;
	uint64_t start, wall_start; // One instant, on the samples' clock and since 1970.
	struct bytes command; // Arguments, each ending in a NUL.
	const char *host, *architecture, *cpu_model, *kernel;
	uint32_t cpu_count;
	const char *recorder, *sampler;
	uint32_t call_graph, stack_copy;
	const char *metrics;
	uint32_t rights, bpf;
	uint64_t max_frequency; // That the kernel allowed, or 0 if not known.
	uint32_t usable_cpus; // Those that a command was started with, or 0.
};

enum trace_event_flag {
	EVENT_COUNTS_NANOSECONDS = 1 << 0,
	EVENT_OFF_CPU = 1 << 1,
	EVENT_HAS_BRANCHES = 1 << 2,
	EVENT_HAS_ALL_BRANCHES =
		1 << 3, // Of every kind, so the code between two ran straight through.
	EVENT_HAS_ACCESSES = 1 << 4,
	// A reader works the samples of these four out from the heap changes.
	EVENT_ALLOCATED = 1 << 8,
	EVENT_PEAK = 1 << 9,
	EVENT_LIVE = 1 << 10,
	EVENT_ALLOCATIONS = 1 << 11,
	EVENTS_OF_BYTES = EVENT_ALLOCATED | EVENT_PEAK | EVENT_LIVE,
	EVENTS_OF_HEAP = EVENTS_OF_BYTES | EVENT_ALLOCATIONS,
};

struct trace_event {
	const char *name;
	uint32_t flags;
	uint64_t frequency, period; // Whichever was asked for; the other is 0.
	uint32_t leader; // The event whose samples read this one's counter, or 0.
	const char *field_format;
};

enum trace_process_flag {
	PROCESS_REPLACED_PARENT = 1 << 0, // It began with an exec, not a fork.
};

// One program image. A later row with the same serial replaces an earlier one.
struct trace_process {
	uint32_t serial, parent; // Unique in the run, from 1.
	uint32_t pid, flags;
	uint64_t start, end; // 0 if not seen.
	const char *name;
	struct bytes arguments;
};

enum trace_thread_flag {
	THREAD_NAMES_EARLIER = 1 << 0, // Also names this thread's earlier rows that had no name.
};

// A thread under one name, in one cgroup: renaming or moving it makes another row.
struct trace_thread {
	uint32_t process; // A serial.
	uint32_t pid, tid, flags;
	const char *name, *cgroup;
};

enum trace_object_kind {
	OBJECT_UNKNOWN, // Addresses that no mapping held.
	OBJECT_FILE,
	OBJECT_KERNEL,
	OBJECT_MODULE,
	OBJECT_VDSO,
	OBJECT_JIT,
	OBJECT_SCRIPT, // The functions of one language, in all processes.
};

enum trace_object_flag {
	OBJECT_UNREADABLE = 1 << 0, // The recorder could not open it, or it had changed.
	OBJECT_STRIPPED = 1 << 1, // Only its exported functions had names.
	OBJECT_32_BIT = 1 << 2,
	OBJECT_GO = 1 << 3, // Built by Go's compiler.
};

// One PT_LOAD segment. An object stores them as consecutive little-endian words.
struct trace_load {
	uint64_t offset, address, size;
};

struct trace_object {
	uint32_t kind, flags;
	const char *path; // Or a name in brackets, for what is not a file.
	struct bytes build_id, content_hash, loads;
	uint32_t process; // The serial of the process that owns JIT code.
	uint64_t modified; // Of the file, since 1970; or 0.
};

struct trace_mapping {
	uint32_t process; // A serial.
	uint32_t object;
	uint64_t time, address, size, offset;
};

// With no name, an unwind entry. With no size either, all of the object's code that has neither.
// A script's function starts at its first line, and has no size.
struct trace_function {
	uint32_t object;
	uint64_t start, size; // File offsets; addresses in an object that is not a file.
	const char *name; // As in the symbol table.
	const char *file; // For a function that is local to a source file.
};

struct trace_location {
	uint32_t function;
	uint64_t offset; // From the function's start. In a script it is the line, or 0.
	uint32_t is_return; // The instruction of interest is the call before it.
	uint32_t is_interpreter; // Its time belongs to the script's function that it runs.
};

// Stack ids below FIRST_STACK_ID are roots, which say how the walk ended.
enum trace_root {
	ROOT_COMPLETE,
	ROOT_NOT_ASKED, // Recorded without stacks.
	ROOT_STACK_TRUNCATED, // This and all later ones mean that callers are missing.
	ROOT_UNWIND_FAILED,
	ROOT_TOO_DEEP,
	ROOT_OVERLOAD,
	ROOT_LOST,
	FIRST_STACK_ID = 16,
};

enum {
	TRACE_MAX_DEPTH = 1 << 16
};

struct trace_stack {
	uint32_t parent;
	uint32_t location; // 0 stands for one or more frames that are not known.
};

// Why a thread was off the CPU.
enum trace_wait {
	WAIT_NONE, // It was running.
	WAIT_OTHER,
	WAIT_PREEMPTED,
	WAIT_LOCK,
	WAIT_SLEEP,
	WAIT_IO, // Other than the last three kinds. In version 1.0, those too.
	WAIT_CHILD, // Or a thread that it joins.
	WAIT_LOST, // The sample that would say was lost.
	WAIT_POLL, // For any of several descriptors.
	WAIT_NETWORK, // Or a pipe.
	WAIT_DISK,
	WAIT_LIMIT,
};

// What ended a wait.
enum trace_waker {
	WAKER_UNKNOWN,
	WAKER_THREAD,
	WAKER_TIMER,
	WAKER_INTERRUPT, // Any other.
	WAKER_EXIT, // A thread, by ending.
	WAKER_SCHEDULER, // The thread was ready all along.
	WAKER_NOT_YET, // The thread's next wait continues this one, if it starts where this ends.
	WAKER_LIMIT,
};

struct trace_sample {
	uint64_t time, period;
	uint32_t thread, event, stack;
	uint32_t cpu_plus_one; // 0 if not known.
	uint32_t wait;
	struct bytes fields;
	uint32_t waker, waker_thread, waker_stack;
	uint32_t stands_for; // How many waits like it, if more than 1. The period is of them all.
	uint64_t futex;
	struct bytes branches, access; // See format/sample_details.h.
};

// Moves the nameless locations at this offset of the function's object into the function.
struct trace_late_name {
	uint32_t function;
	uint64_t offset; // From the function's start.
};

// One level of the source at an instruction: depth 0 is the real function, 1 what it inlined.
struct trace_source {
	uint32_t object;
	uint64_t offset;
	uint32_t depth, line;
	const char *function, *file;
};

enum trace_loss_kind {
	LOSS_SAMPLES, // The kernel's ring was full.
	LOSS_RECORDS, // Mappings, names or forks: later samples may lack names.
	LOSS_THROTTLES, // Times that the kernel paused an event.
	LOSS_DROPPED, // Samples that the recorder had no room for.
	LOSS_NO_RING, // Samples on a CPU that had yet to be given a ring.
	LOSS_KIND_LIMIT,
};

struct trace_loss {
	uint64_t time, count;
	uint32_t kind;
};

// Something that the recorder told its user, and that a reader should know too.
struct trace_note {
	const char *text;
};

enum trace_end_flag {
	END_HAS_STATUS = 1 << 0,
	END_HAS_CPU_TIME = 1 << 1, // As user and system time.
	END_HAS_ELAPSED = 1 << 2,
	END_HAS_TOTAL_TIME = 1 << 3, // In place of END_HAS_CPU_TIME, if only the sum is known.
	END_HAS_RUN_DELAY = 1 << 4,
};

struct trace_end {
	uint32_t flags;
	uint32_t exit_code, signal;
	uint64_t elapsed, user_time, system_time;
	uint64_t machine_time; // The CPU time of all that ran meanwhile, or 0.
	uint64_t total_time;
	uint64_t run_delay; // An estimate of how long threads were ready to run, but had no CPU.
};

// User and system time together. False if that is not known.
static inline bool trace_cpu_time(const struct trace_end *end, uint64_t *out)
{
	*out = end->total_time;
	if (end->flags & END_HAS_CPU_TIME &&
	    __builtin_add_overflow(end->user_time, end->system_time, out))
		*out = UINT64_MAX;
	return end->flags & (END_HAS_CPU_TIME | END_HAS_TOTAL_TIME);
}

enum trace_count_flag {
	COUNT_IS_KNOWN = 1 << 0,
	COUNT_IS_METRIC = 1 << 1, // Or a level: not a cost that adds up.
};

// An event's total over a whole run, or a metric of such totals.
struct trace_count {
	const char *name, *unit;
	uint32_t flags;
	uint64_t value; // The bits of a double.
	uint64_t enabled, running;
};

enum trace_heap_kind {
	HEAP_ALLOCATED,
	HEAP_FREED, // All of it, but for `size` bytes.
	HEAP_LEFT, // Its process has ended without freeing it.
	HEAP_CARRIED_OVER, // It was allocated in an earlier period, and is still in use.
	HEAP_RESIDENT, // Not about a block: `size` is the resident size of all the processes.
};

// What has happened to a sampled block of memory. These rows are in order of time.
struct trace_heap_change {
	uint64_t time;
	uint32_t kind;
	uint32_t block; // A number that no other block in use has. It holds across segments.
	uint64_t size;
	uint64_t unsampled_bytes, count; // It stands for this many more bytes, and blocks in all.
	uint32_t thread, stack;
};

union trace_real {
	double real;
	uint64_t bits;
};

static inline uint64_t trace_bits_of(double real)
{
	return (union trace_real){ .real = real }.bits;
}

static inline double trace_real_of(uint64_t bits)
{
	return (union trace_real){ .bits = bits }.real;
}
