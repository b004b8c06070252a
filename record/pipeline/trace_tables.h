// record/pipeline/trace_tables.h: gives each thread, object, function, location and stack its id in
// the trace, and writes its definition the first time that a segment needs it.
#pragma once

#include "format/writer.h"
#include "record/pipeline/objects.h"
#include "record/pipeline/processes.h"
#include "runtimes/script_functions.h"

// Where the code of a frame is.
struct code_location {
	struct object *object; // Loaded.
	uint64_t offset;
	bool is_return, is_interpreter;
	// For the kernel and JIT code, which have no binary to look the function up in. `load`
	// tells apart the pieces of JIT code that had the same address.
	const struct function *function;
	uint32_t load;
};

struct trace_tables;

struct trace_tables *trace_tables_create(struct writer *writer);
void trace_tables_destroy(struct trace_tables *tables);

void trace_tables_start_segment(struct trace_tables *tables);
size_t trace_tables_size(const struct trace_tables *tables); // Definitions in this segment.

void trace_tables_process(struct trace_tables *tables, struct process *process);
void trace_tables_mapping(struct trace_tables *tables, const struct process *process,
			  const struct mapping *mapping);
uint32_t trace_tables_thread(struct trace_tables *tables, struct process *process,
			     struct thread *thread, const char *cgroup);
// After a thread that has been written without a name is given its first one.
void trace_tables_name_earlier(struct trace_tables *tables, const struct thread *thread,
			       const char *name, const char *cgroup);
uint32_t trace_tables_location(struct trace_tables *tables, const struct code_location *where);
uint32_t trace_tables_script_location(struct trace_tables *tables,
				      const struct script_function *function, uint32_t line);
// Gives its function to the locations at that address that were written without one.
void trace_tables_late_name(struct trace_tables *tables, const struct code_location *where);
uint32_t trace_tables_stack(struct trace_tables *tables, uint32_t parent, uint32_t location);
