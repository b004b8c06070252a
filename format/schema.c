#include "format/schema.h"

// Released columns keep their place for ever: add new ones at the end of a list.
// clang-format off
#define COLUMN(field, coding) { offsetof(ROW, field), sizeof(((ROW *)0)->field), coding }
#define PLAIN(field) COLUMN(field, CODING_PLAIN)
#define DELTA(field) COLUMN(field, CODING_DELTA)
#define REFERENCE(field) COLUMN(field, CODING_REFERENCE)
#define TEXT(field) COLUMN(field, CODING_TEXT)
#define BYTES(field) COLUMN(field, CODING_BYTES)
#define TABLE(name, first_id, ...) { name, sizeof(ROW), first_id, { __VA_ARGS__ } }

static const struct schema schemas[TRACE_TABLE_LIMIT] = {
#define ROW struct trace_run
	[TRACE_RUNS] = TABLE("run descriptions", 1,
		PLAIN(id), PLAIN(index), PLAIN(planned), PLAIN(flags), PLAIN(rank), PLAIN(start),
		PLAIN(wall_start), BYTES(command), TEXT(host), TEXT(architecture), TEXT(cpu_model),
		TEXT(kernel), PLAIN(cpu_count), TEXT(recorder), TEXT(sampler), PLAIN(call_graph),
		PLAIN(stack_copy), TEXT(metrics), PLAIN(rights), PLAIN(bpf), PLAIN(max_frequency),
		PLAIN(usable_cpus)),
#undef ROW
#define ROW struct trace_event
	[TRACE_EVENTS] = TABLE("events", 1,
		TEXT(name), PLAIN(flags), PLAIN(frequency), PLAIN(period), PLAIN(leader),
		TEXT(field_format)),
#undef ROW
#define ROW struct trace_process
	[TRACE_PROCESSES] = TABLE("processes", 1,
		DELTA(serial), DELTA(parent), DELTA(pid), PLAIN(flags), DELTA(start), DELTA(end),
		TEXT(name), BYTES(arguments)),
#undef ROW
#define ROW struct trace_thread
	[TRACE_THREADS] = TABLE("threads", 1,
		DELTA(process), DELTA(pid), DELTA(tid), PLAIN(flags), TEXT(name), TEXT(cgroup)),
#undef ROW
#define ROW struct trace_object
	[TRACE_OBJECTS] = TABLE("objects", 1,
		PLAIN(kind), PLAIN(flags), TEXT(path), BYTES(build_id), BYTES(content_hash),
		BYTES(loads), PLAIN(process), PLAIN(modified)),
#undef ROW
#define ROW struct trace_mapping
	[TRACE_MAPPINGS] = TABLE("mappings", 1,
		DELTA(process), PLAIN(object), DELTA(time), PLAIN(address), PLAIN(size),
		PLAIN(offset)),
#undef ROW
#define ROW struct trace_function
	[TRACE_FUNCTIONS] = TABLE("functions", 1,
		PLAIN(object), COLUMN(start, CODING_DELTA | CODING_IN_PLANES),
		COLUMN(size, CODING_PLAIN | CODING_IN_PLANES), TEXT(name), TEXT(file)),
#undef ROW
#define ROW struct trace_location
	[TRACE_LOCATIONS] = TABLE("locations", 1,
		COLUMN(function, CODING_REFERENCE | CODING_IN_PLANES),
		COLUMN(offset, CODING_PLAIN | CODING_IN_PLANES), PLAIN(is_return),
		PLAIN(is_interpreter)),
#undef ROW
#define ROW struct trace_stack
	[TRACE_STACKS] = TABLE("stacks", FIRST_STACK_ID,
		COLUMN(parent, CODING_DISTANCE | CODING_IN_PLANES), REFERENCE(location)),
#undef ROW
#define ROW struct trace_sample
	[TRACE_SAMPLES] = TABLE("samples", 1,
		COLUMN(time, CODING_DELTA | CODING_IN_PLANES),
		COLUMN(period, CODING_DELTA | CODING_IN_PLANES), PLAIN(thread), PLAIN(event),
		COLUMN(stack, CODING_REFERENCE | CODING_IN_PLANES), PLAIN(cpu_plus_one),
		PLAIN(wait), BYTES(fields), PLAIN(waker), PLAIN(waker_thread), PLAIN(waker_stack),
		PLAIN(stands_for), PLAIN(futex), BYTES(branches), BYTES(access)),
#undef ROW
#define ROW struct trace_late_name
	[TRACE_LATE_NAMES] = TABLE("late names", 1, REFERENCE(function), PLAIN(offset)),
#undef ROW
#define ROW struct trace_source
	[TRACE_SOURCES] = TABLE("source lines", 1,
		PLAIN(object), DELTA(offset), PLAIN(depth), PLAIN(line), TEXT(function),
		TEXT(file)),
#undef ROW
#define ROW struct trace_loss
	[TRACE_LOSSES] = TABLE("loss counts", 1, DELTA(time), PLAIN(count), PLAIN(kind)),
#undef ROW
#define ROW struct trace_note
	[TRACE_NOTES] = TABLE("notes", 1, TEXT(text)),
#undef ROW
#define ROW struct trace_end
	[TRACE_ENDS] = TABLE("run endings", 1,
		PLAIN(flags), PLAIN(exit_code), PLAIN(signal), PLAIN(elapsed), PLAIN(user_time),
		PLAIN(system_time), PLAIN(machine_time), PLAIN(total_time), PLAIN(run_delay)),
#undef ROW
#define ROW struct trace_count
	[TRACE_COUNTS] = TABLE("counts", 1,
		TEXT(name), TEXT(unit), PLAIN(flags), PLAIN(value), PLAIN(enabled), PLAIN(running)),
#undef ROW
#define ROW struct trace_heap_change
	[TRACE_HEAP_CHANGES] = TABLE("heap changes", 1,
		COLUMN(time, CODING_DELTA | CODING_IN_PLANES), PLAIN(kind), DELTA(block),
		PLAIN(size), PLAIN(unsampled_bytes), PLAIN(count), PLAIN(thread), REFERENCE(stack)),
#undef ROW
};
// clang-format on

const struct schema *schema_of(unsigned table)
{
	return table && table < TRACE_TABLE_LIMIT ? &schemas[table] : NULL;
}

size_t schema_column_count(const struct schema *schema)
{
	size_t count = 0;

	while (schema->columns[count].size)
		count++;
	return count;
}
