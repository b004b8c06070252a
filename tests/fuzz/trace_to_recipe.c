// trace_to_recipe rows|columns <TRACE: prints the steps that make the trace, for the fuzzer's
// seeds.
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

#include "base/file.h"
#include "format/reader.h"
#include "format/schema.h"
#include "tests/fuzz/recipe.h"

static void add_step(byte_buffer *out, enum step_kind kind, unsigned table)
{
	vector_push(out, kind << STEP_KIND_SHIFT | table);
}

static void add_sized(byte_buffer *out, struct bytes bytes)
{
	buffer_varint(out, bytes.size);
	buffer_append(out, bytes.data, bytes.size);
}

static void add_field(byte_buffer *out, const struct column *column, const void *field)
{
	if (column->coding == CODING_TEXT)
		buffer_append(out, *(char *const *)field, strlen(*(char *const *)field) + 1);
	else if (column->coding == CODING_BYTES)
		add_sized(out, *(const struct bytes *)field);
	else if (column->size == sizeof(uint32_t))
		buffer_varint(out, *(const uint32_t *)field);
	else
		buffer_varint(out, *(const uint64_t *)field);
}

static void add_rows(byte_buffer *out, const struct trace_chunk *chunk)
{
	const struct schema *schema = schema_of(chunk->table);
	const char *row = chunk->rows;

	if (chunk->starts_segment)
		add_step(out, STEP_SEGMENT, 0);
	for (uint32_t i = 0; i < chunk->count; i++, row += schema->row_size) {
		add_step(out, STEP_ROW, chunk->table);
		for (const struct column *column = schema->columns; column->size; column++)
			add_field(out, column, row + column->offset);
	}
}

static struct error *by_rows(byte_buffer *out)
{
	AUTO(reader_close) struct reader *reader = NULL;
	const struct trace_chunk *chunk;

	TRY(reader_open(STDIN_FILENO, &reader));
	for (;;) {
		TRY(reader_next(reader, &chunk));
		if (!chunk)
			return NULL;
		add_rows(out, chunk);
	}
}

static struct error *by_columns(byte_buffer *out)
{
	SCOPED(scanner_deinit) struct scanner scanner = { 0 };
	AUTO(free) uint8_t *columns = mem_zalloc(CHUNK_MAX_SIZE);
	struct chunk_header header;
	struct bytes payload;

	TRY(scanner_start(&scanner, STDIN_FILENO, UINT64_MAX));
	for (;;) {
		TRY(scanner_next(&scanner, &header, &payload));
		if (!payload.data)
			return NULL;
		size_t size =
			ZSTD_decompress(columns, CHUNK_MAX_SIZE, payload.data,
					ZSTD_findFrameCompressedSize(payload.data, payload.size));

		if (ZSTD_isError(size))
			return error_new("%s", ZSTD_getErrorName(size));
		if (header.type == TRACE_RUNS)
			add_step(out, STEP_SEGMENT, 0);
		add_step(out, STEP_COLUMNS, header.type);
		buffer_varint(out, header.rows);
		add_sized(out, (struct bytes){ columns, size });
	}
}

int main(int argc, char **argv)
{
	SCOPED(vector_free) byte_buffer steps = { 0 };

	add_step(&steps, STEP_TRACE, 0);
	AUTO(error_free)
	struct error *err =
		strcmp(argv[argc - 1], "columns") == 0 ? by_columns(&steps) : by_rows(&steps);

	if (err)
		fprintf(stderr, "trace_to_recipe: %s\n", err->message);
	return err || fd_write_all(STDOUT_FILENO, buffer_bytes(&steps));
}
