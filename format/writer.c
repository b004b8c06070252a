#include "format/writer.h"

#include <errno.h>
#include <sys/param.h>
#include <zstd.h>

#include "base/file.h"
#include "format/column.h"
#include "format/framing.h"

enum {
	COMPRESSION_LEVEL = 5,
	FLUSH_SIZE = 1 << 22, // Leaves room under CHUNK_MAX_SIZE for the largest row.
	DECODED_SIZE = 2 << 20, // Of the rows of a chunk. A report holds several at once.
	MIN_BLOCK = 128, // A smaller block would not pay for its own entropy table.
};

struct pending_table {
	uint32_t written, rows;
	struct column_encoder columns[MAX_COLUMNS];
};

struct writer {
	int fd;
	int failure; // An errno.
	uint64_t size, unwritten_samples;
	uint32_t sequence, segment;
	bool segment_has_rows;
	struct pending_table tables[TRACE_TABLE_LIMIT];
	size_t pending_size;

	ZSTD_CCtx *compressor;
	byte_buffer columns, payload, output;
	boundary_list boundaries;
};

struct writer *writer_create(int fd)
{
	struct writer *writer = mem_zalloc(sizeof(*writer));

	writer->compressor = ZSTD_createCCtx();
	if (!writer->compressor)
		mem_exhausted();
	ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	writer_restart(writer, fd);
	return writer;
}

static void restart_ids(struct writer *writer)
{
	for (size_t type = 0; type < TRACE_TABLE_LIMIT; type++)
		writer->tables[type].written = 0;
	writer->segment_has_rows = false;
}

void writer_restart(struct writer *writer, int fd)
{
	restart_ids(writer);
	writer->fd = fd;
	writer->failure = 0;
	writer->size = writer->unwritten_samples = 0;
	writer->sequence = writer->segment = 0;
	writer->output.count = 0;
	file_header_encode(&(struct file_header){ TRACE_MAJOR_VERSION, TRACE_MINOR_VERSION },
			   &writer->output);
}

void writer_destroy(struct writer *writer)
{
	if (!writer)
		return;
	for (size_t table = 0; table < TRACE_TABLE_LIMIT; table++) {
		for (size_t column = 0; column < MAX_COLUMNS; column++)
			vector_free(&writer->tables[table].columns[column].bytes);
	}
	ZSTD_freeCCtx(writer->compressor);
	vector_free(&writer->columns);
	vector_free(&writer->payload);
	vector_free(&writer->output);
	vector_free(&writer->boundaries);
	free(writer);
}

static void compress_up_to(struct writer *writer, ZSTD_inBuffer *in, size_t end,
			   ZSTD_EndDirective directive)
{
	byte_buffer *payload = &writer->payload;
	size_t unwritten;

	in->size = end;
	do {
		vector_reserve(payload, payload->count + ZSTD_CStreamOutSize());
		ZSTD_outBuffer out = { payload->items, payload->capacity, payload->count };

		unwritten = ZSTD_compressStream2(writer->compressor, &out, in, directive);
		if (ZSTD_isError(unwritten))
			mem_exhausted();
		payload->count = out.pos;
	} while (unwritten);
}

// One zstd frame, with a block per column or plane so that each gets its own entropy table.
static void compress_columns(struct writer *writer)
{
	ZSTD_inBuffer in = { .src = writer->columns.items };
	size_t size = writer->columns.count;

	writer->payload.count = 0;
	ZSTD_CCtx_setPledgedSrcSize(writer->compressor, size);
	vector_each (boundary, &writer->boundaries) {
		if (*boundary - in.pos >= MIN_BLOCK && size - *boundary >= MIN_BLOCK)
			compress_up_to(writer, &in, *boundary, ZSTD_e_flush);
	}
	compress_up_to(writer, &in, size, ZSTD_e_end);
}

static void append_chunk(struct writer *writer, enum trace_table type)
{
	const struct schema *schema = schema_of(type);
	struct pending_table *table = &writer->tables[type];

	writer->columns.count = 0;
	writer->boundaries.count = 0;
	for (size_t i = 0; schema->columns[i].size; i++)
		column_finish(&table->columns[i], &schema->columns[i], i + 1, &writer->columns,
			      &writer->boundaries);
	compress_columns(writer);

	// Readers refuse a chunk that expands too far, so the rare one that would is padded.
	size_t least_size = MAX(howmany(table->rows, CHUNK_MAX_ROWS_PER_BYTE),
				howmany(writer->columns.count, CHUNK_MAX_EXPANSION));

	vector_resize(&writer->payload, MAX(writer->payload.count, least_size));

	struct chunk_header header = {
		.type = type,
		// Without these, a reader would find that nothing was allocated.
		.flags = type == TRACE_HEAP_CHANGES ? CHUNK_REQUIRED : 0,
		.sequence = writer->sequence++,
		.segment = writer->segment,
		.first_id = schema->first_id + table->written,
		.rows = table->rows,
		.size = writer->payload.count,
		.checksum = framing_checksum(buffer_bytes(&writer->payload)),
	};

	chunk_header_encode(&header, &writer->output);
	buffer_append(&writer->output, writer->payload.items, writer->payload.count);
	table->written += table->rows;
	table->rows = 0;
}

static void write_pending(struct writer *writer)
{
	uint32_t samples = writer->tables[TRACE_SAMPLES].rows;

	for (size_t type = 0; type < TRACE_TABLE_LIMIT; type++) {
		if (writer->tables[type].rows)
			append_chunk(writer, type);
	}
	if (!writer->failure)
		writer->failure = fd_write_all(writer->fd, buffer_bytes(&writer->output));
	if (writer->failure)
		writer->unwritten_samples += samples;
	else
		writer->size += writer->output.count;
	writer->output.count = 0;
	writer->pending_size = 0;
}

uint32_t writer_add_row(struct writer *writer, enum trace_table table, const void *row)
{
	const struct schema *schema = schema_of(table);
	struct pending_table *pending = &writer->tables[table];
	uint32_t id = schema->first_id + pending->written + pending->rows++;

	for (size_t i = 0; schema->columns[i].size; i++)
		writer->pending_size +=
			column_encode(&pending->columns[i], &schema->columns[i], row, id);
	writer->segment_has_rows = true;
	if (pending->rows == CHUNK_MAX_ROWS || pending->rows * schema->row_size >= DECODED_SIZE ||
	    writer->pending_size >= FLUSH_SIZE)
		write_pending(writer);
	return id;
}

void writer_start_segment(struct writer *writer)
{
	if (!writer->segment_has_rows)
		return;
	write_pending(writer);
	restart_ids(writer);
	writer->segment++;
}

struct error *writer_flush(struct writer *writer)
{
	write_pending(writer);
	return writer->failure ? error_system(writer->failure, "write failed") : NULL;
}

uint64_t writer_size(const struct writer *writer)
{
	return writer->size;
}

uint64_t writer_unwritten_samples(const struct writer *writer)
{
	return writer->unwritten_samples;
}
