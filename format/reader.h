// format/reader.h: reads a trace front to back, trusting none of its bytes. It never seeks.
// One thread per reader. The layout is specified in docs/internals/format.md.
//
// Rows come out well formed, but an id in one may refer to a row that was lost or never existed:
// the caller checks. Within a segment, ids only rise, and stay in proportion to the input's size.
#pragma once

#include "format/scanner.h"

struct trace_chunk {
	enum trace_table table;
	bool starts_segment; // Ids from earlier chunks no longer hold.
	uint32_t first_id, count;
	union {
		const void *rows;
		const struct trace_run *runs;
		const struct trace_event *events;
		const struct trace_process *processes;
		const struct trace_thread *threads;
		const struct trace_object *objects;
		const struct trace_mapping *mappings;
		const struct trace_function *functions;
		const struct trace_location *locations;
		const struct trace_stack *stacks;
		const struct trace_sample *samples;
		const struct trace_late_name *late_names;
		const struct trace_source *sources;
		const struct trace_loss *losses;
		const struct trace_note *notes;
		const struct trace_end *ends;
		const struct trace_count *counts;
		const struct trace_heap_change *heap_changes;
	};
};

// What a chunk's rows and texts lie in. All zeros is empty.
struct chunk_storage {
	byte_buffer columns, rows;
	struct trace_chunk chunk;
};

void chunk_storage_free(struct chunk_storage *storage);

struct reader;

// Borrows the descriptor. Errors do not name the file.
MUST_USE struct error *reader_open(int fd, struct reader **out);
// The same, but reads no more than `size` bytes, for a file that may still be growing.
MUST_USE struct error *reader_open_first_bytes(int fd, uint64_t size, struct reader **out);
void reader_close(struct reader *reader);
DEFINE_AUTO(struct reader *, reader_close);

// Saves the time of decoding stacks and samples, which are most of a trace. Such a chunk is still
// returned if it starts a segment.
void reader_skip_samples(struct reader *reader);

// Lends the next intact chunk until the next call; sets *out to NULL at the end of the input.
MUST_USE struct error *reader_next(struct reader *reader, const struct trace_chunk **out);
// The same, but the chunk lasts until that storage is used again.
MUST_USE struct error *reader_next_into(struct reader *reader, struct chunk_storage *storage,
					const struct trace_chunk **out);

// Each describes the input so far.
const struct trace_damage *reader_damage(const struct reader *reader);
uint64_t reader_size(const struct reader *reader);
struct file_header reader_version(const struct reader *reader);
