// format/writer.h: appends rows to a trace. It never seeks, so the descriptor may be a pipe.
// One thread at a time. The layout is specified in docs/internals/format.md.
#pragma once

#include "base/error.h"
#include "format/rows.h"

struct writer;

// Borrows the descriptor. Nothing is written before the first flush.
struct writer *writer_create(int fd);
void writer_destroy(struct writer *writer); // Does not flush.
DEFINE_AUTO(struct writer *, writer_destroy);

// Copies a row into the table of its type, and returns its id in the current segment.
// clang-format off
#define writer_add(writer, ...)                                   \
	writer_add_row(writer, _Generic(*(__VA_ARGS__),           \
		struct trace_run: TRACE_RUNS,                     \
		struct trace_event: TRACE_EVENTS,                 \
		struct trace_process: TRACE_PROCESSES,            \
		struct trace_thread: TRACE_THREADS,               \
		struct trace_object: TRACE_OBJECTS,               \
		struct trace_mapping: TRACE_MAPPINGS,             \
		struct trace_function: TRACE_FUNCTIONS,           \
		struct trace_location: TRACE_LOCATIONS,           \
		struct trace_stack: TRACE_STACKS,                 \
		struct trace_sample: TRACE_SAMPLES,               \
		struct trace_late_name: TRACE_LATE_NAMES,         \
		struct trace_source: TRACE_SOURCES,               \
		struct trace_loss: TRACE_LOSSES,                  \
		struct trace_note: TRACE_NOTES,                   \
		struct trace_end: TRACE_ENDS,                     \
		struct trace_heap_change: TRACE_HEAP_CHANGES,     \
		struct trace_count: TRACE_COUNTS), __VA_ARGS__)
// clang-format on
uint32_t writer_add_row(struct writer *writer, enum trace_table table, const void *row);

// Flushes, and starts every table's ids afresh. Later rows cannot refer to earlier ones.
void writer_start_segment(struct writer *writer);

// After a flush: begins another trace, in another file.
void writer_restart(struct writer *writer, int fd);

// Writes all that was added. After a failed write nothing more is written, and every flush fails.
MUST_USE struct error *writer_flush(struct writer *writer);
// Both are of the current trace. A failed write may have left bytes that the first does not count.
uint64_t writer_size(const struct writer *writer);
uint64_t writer_unwritten_samples(const struct writer *writer);
