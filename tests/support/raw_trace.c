#include "tests/support/raw_trace.h"

#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/file.h"
#include "format/schema.h"

static struct bytes field_bytes(const struct column *column, const void *row)
{
	const void *field = (const char *)row + column->offset;

	if (column->coding == CODING_BYTES)
		return *(const struct bytes *)field;
	if (column->coding == CODING_TEXT) {
		const char *text = *(const char *const *)field;

		return (struct bytes){ (const uint8_t *)text, strlen(text) };
	}
	return (struct bytes){ field, column->size };
}

uint64_t digest_row(uint64_t digest, enum trace_table table, const void *row)
{
	for (const struct column *column = schema_of(table)->columns; column->size; column++) {
		struct bytes bytes = field_bytes(column, row);

		digest = XXH64(bytes.data, bytes.size, digest);
	}
	return digest;
}

static struct chunk_summary summarize(const struct trace_chunk *chunk, uint64_t end)
{
	size_t row_size = schema_of(chunk->table)->row_size;
	struct chunk_summary summary = {
		.table = chunk->table,
		.first_id = chunk->first_id,
		.count = chunk->count,
		.end = end,
		.starts_segment = chunk->starts_segment,
	};

	for (uint32_t i = 0; i < chunk->count; i++)
		summary.digest = digest_row(summary.digest, chunk->table,
					    (const char *)chunk->rows + i * row_size);
	return summary;
}

struct reading read_trace_fd(int fd)
{
	AUTO(reader_close) struct reader *reader = NULL;
	struct reading reading = { .err = reader_open(fd, &reader) };
	const struct trace_chunk *chunk;

	if (reading.err)
		return reading;
	while (!(reading.err = reader_next(reader, &chunk)) && chunk)
		vector_push(&reading.chunks, summarize(chunk, reader_size(reader)));
	reading.damage = *reader_damage(reader);
	until_test_ends(reading.chunks.items);
	return reading;
}

int fd_holding(struct bytes bytes)
{
	int fd = memfd_create("trace", MFD_CLOEXEC);

	assert_int_equal(fd_write_all(fd, bytes), 0);
	assert_int_equal(lseek(fd, 0, SEEK_SET), 0);
	return fd;
}

struct reading read_trace_bytes(struct bytes bytes)
{
	SCOPED(fd_close) int fd = fd_holding(bytes);

	return read_trace_fd(fd);
}

bool has_damage(const struct reading *reading)
{
	return reading->damage.bytes || reading->damage.chunks || reading->damage.cut;
}

void assert_undamaged(const struct reading *reading)
{
	assert_no_error(reading->err);
	assert_false(has_damage(reading));
}
