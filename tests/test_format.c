// What is written to a trace is what is read from it.

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "format/column.h"
#include "format/writer.h"
#include "tests/support/raw_trace.h"

enum {
	NOISE_SIZE = 1 << 12,
	MAX_ROW_WORDS = 32,
};

// Gives the same rows again from the same seed.
struct row_source {
	uint64_t seed;
	uint8_t binary[NOISE_SIZE];
	char text[NOISE_SIZE];
	uint64_t row[MAX_ROW_WORDS];
};

static struct row_source *row_source_create(uint64_t seed)
{
	struct row_source *source = until_test_ends(mem_zalloc(sizeof(*source)));

	source->seed = seed;
	for (size_t i = 0; i < NOISE_SIZE - 1; i++) {
		source->binary[i] = random_next(&source->seed);
		source->text[i] = 1 + random_next(&source->seed) % 255;
	}
	return source;
}

static uint64_t random_integer(uint64_t *seed)
{
	static const uint64_t child_index[] = {
		0, 1, 127, 128, INT32_MAX, UINT32_MAX, INT64_MAX, (uint64_t)INT64_MIN, UINT64_MAX
	};
	uint64_t choice = random_next(seed);

	if (choice % 3 == 0)
		return child_index[choice / 3 % ARRAY_SIZE(child_index)];
	return random_next(seed) >> choice / 3 % 64;
}

static const void *random_row(struct row_source *source, enum trace_table table)
{
	assert_true(schema_of(table)->row_size <= sizeof(source->row));
	for (const struct column *column = schema_of(table)->columns; column->size; column++) {
		void *field = (char *)source->row + column->offset;
		uint64_t value = random_integer(&source->seed);
		size_t length = value % (random_next(&source->seed) % 64 ? 8 : NOISE_SIZE);
		size_t start = NOISE_SIZE - 1 - length;
		const char *text = source->text + start;

		if (column->coding == CODING_TEXT)
			memcpy(field, &text, sizeof(text));
		else if (column->coding == CODING_BYTES)
			memcpy(field, &(struct bytes){ source->binary + start, length },
			       column->size);
		else if (column->size == sizeof(uint32_t))
			memcpy(field, &(uint32_t){ value }, column->size);
		else
			memcpy(field, &value, column->size);
	}
	return source->row;
}

static int create_file(void)
{
	return open("trace", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
}

// Each table has a source of its own, so the order between tables does not matter.
static void write_random_trace(int fd, uint64_t seed, unsigned segments, unsigned rows_per_table)
{
	AUTO(writer_destroy) struct writer *writer = writer_create(fd);
	struct row_source *sources[TRACE_TABLE_LIMIT];

	for (unsigned table = TRACE_RUNS; table < TRACE_TABLE_LIMIT; table++)
		sources[table] = row_source_create(seed + table);
	for (unsigned segment = 0; segment < segments; segment++) {
		writer_start_segment(writer);
		for (unsigned i = 0; i < rows_per_table; i++) {
			for (unsigned table = TRACE_RUNS; table < TRACE_TABLE_LIMIT; table++) {
				const void *row = random_row(sources[table], table);

				assert_int_equal(writer_add_row(writer, table, row),
						 schema_of(table)->first_id + i);
			}
			if (random_next(&seed) % 50 == 0)
				assert_no_error(writer_flush(writer));
		}
	}
	assert_no_error(writer_flush(writer));
}

static void assert_rows_from(struct row_source *source, const struct chunk_summary *chunk)
{
	uint64_t digest = 0;

	for (uint32_t i = 0; i < chunk->count; i++)
		digest = digest_row(digest, chunk->table, random_row(source, chunk->table));
	assert_int_equal(chunk->digest, digest);
}

static void assert_random_trace(struct reading reading, uint64_t seed, unsigned segments,
				unsigned rows_per_table)
{
	assert_undamaged(&reading);
	for (unsigned table = TRACE_RUNS; table < TRACE_TABLE_LIMIT; table++) {
		struct row_source *source = row_source_create(seed + table);
		unsigned rows = 0, segments_seen = 0;

		vector_each (chunk, &reading.chunks) {
			segments_seen += chunk->starts_segment;
			if (chunk->table != table)
				continue;
			assert_int_equal(segments_seen, rows / rows_per_table + 1);
			assert_int_equal(chunk->first_id,
					 schema_of(table)->first_id + rows % rows_per_table);
			assert_rows_from(source, chunk);
			rows += chunk->count;
		}
		assert_int_equal(rows, segments * rows_per_table);
	}
}

TEST(random_rows_of_every_table_come_back)
{
	for (unsigned seed = 0; seed < 24; seed++) {
		SCOPED(fd_close) int fd = create_file();
		unsigned segments = 1 + seed % 3, rows = 1 + seed * seed;

		write_random_trace(fd, seed, segments, rows);
		assert_random_trace(read_trace_bytes(read_whole("trace")), seed, segments, rows);
	}
}

TEST(a_long_table_is_split_into_chunks)
{
	SCOPED(fd_close) int fd = create_file();
	AUTO(writer_destroy) struct writer *writer = writer_create(fd);
	struct row_source *written = row_source_create(1), *expected = row_source_create(1);

	for (unsigned i = 0; i < 2 * CHUNK_MAX_ROWS + 5; i++)
		writer_add_row(writer, TRACE_STACKS, random_row(written, TRACE_STACKS));
	assert_no_error(writer_flush(writer));
	struct reading reading = read_trace_bytes(read_whole("trace"));

	assert_undamaged(&reading);
	assert_int_equal(reading.chunks.count, 3);
	assert_int_equal(reading.chunks.items[2].first_id, FIRST_STACK_ID + 2 * CHUNK_MAX_ROWS);
	assert_int_equal(reading.chunks.items[2].count, 5);
	vector_each (chunk, &reading.chunks)
		assert_rows_from(expected, chunk);
}

TEST(rows_that_compress_to_nothing_are_padded)
{
	SCOPED(fd_close) int fd = create_file();
	AUTO(writer_destroy) struct writer *writer = writer_create(fd);

	for (unsigned i = 0; i < CHUNK_MAX_ROWS; i++)
		writer_add(writer, &(struct trace_note){ NULL });
	assert_int_equal(writer_size(writer), FILE_HEADER_SIZE + CHUNK_HEADER_SIZE +
						      CHUNK_MAX_ROWS / CHUNK_MAX_ROWS_PER_BYTE);
	struct reading reading = read_trace_bytes(read_whole("trace"));

	assert_undamaged(&reading);
	assert_int_equal(reading.chunks.count, 1);
	assert_int_equal(reading.chunks.items[0].count, CHUNK_MAX_ROWS);
}

TEST(the_longest_values_are_cut_and_still_fit)
{
	SCOPED(fd_close) int fd = create_file();
	AUTO(writer_destroy) struct writer *writer = writer_create(fd);
	char *text = until_test_ends(mem_zalloc(MAX_VALUE_SIZE + 2));
	struct trace_run run = { .command = { (uint8_t *)text, MAX_VALUE_SIZE + 1 } };

	memset(text, 'x', MAX_VALUE_SIZE + 1);
	run.host = run.architecture = run.cpu_model = run.kernel = text;
	run.recorder = run.sampler = run.metrics = text;
	for (unsigned i = 0; i < 3; i++)
		writer_add(writer, &run);
	assert_no_error(writer_flush(writer));
	struct reading reading = read_trace_bytes(read_whole("trace"));

	text[MAX_VALUE_SIZE] = '\0';
	run.command.size = MAX_VALUE_SIZE;
	assert_undamaged(&reading);
	assert_int_equal(reading.chunks.count, 3);
	vector_each (chunk, &reading.chunks)
		assert_int_equal(chunk->digest, digest_row(0, TRACE_RUNS, &run));
}

TEST(a_trace_passes_through_a_pipe_in_small_pieces)
{
	SCOPED(fd_close) int fd = create_file();

	write_random_trace(fd, 7, 2, 100);
	FILE *pipe = popen("dd if=trace bs=13 status=none", "r");

	assert_random_trace(read_trace_fd(fileno(pipe)), 7, 2, 100);
	assert_int_equal(pclose(pipe), 0);
}

TEST(each_flush_can_be_read_from_a_pipe_at_once)
{
	int ends[2];

	// A reader that wanted more than was flushed would fail here, not hang.
	assert_int_equal(pipe2(ends, O_NONBLOCK), 0);
	SCOPED(fd_close) int in = ends[0];
	SCOPED(fd_close) int out = ends[1];
	AUTO(writer_destroy) struct writer *writer = writer_create(out);
	AUTO(reader_close) struct reader *reader = NULL;
	const struct trace_chunk *chunk;

	assert_no_error(writer_flush(writer));
	assert_no_error(reader_open(in, &reader));
	for (uint64_t time = 1; time <= 5; time++) {
		writer_add(writer, &(struct trace_sample){ .time = time });
		assert_no_error(writer_flush(writer));
		assert_no_error(reader_next(reader, &chunk));
		assert_int_equal(chunk->samples[0].time, time);
		assert_int_equal(reader_size(reader), writer_size(writer));
	}
}

TEST(a_growing_file_is_whole_after_each_flush)
{
	SCOPED(fd_close) int fd = create_file();
	AUTO(writer_destroy) struct writer *writer = writer_create(fd);

	for (unsigned flushes = 0; flushes < 5; flushes++) {
		assert_no_error(writer_flush(writer));
		writer_add(writer, &(struct trace_note){ "not flushed yet" });
		struct reading reading = read_trace_bytes(read_whole("trace"));

		assert_undamaged(&reading);
		assert_int_equal(reading.chunks.count, flushes);
	}
}

TEST(nothing_follows_a_failed_write)
{
	SCOPED(fd_close) int fd = open("/dev/full", O_WRONLY | O_CLOEXEC);
	SCOPED(fd_close) int file = create_file();
	AUTO(writer_destroy) struct writer *writer = writer_create(fd);

	assert_error(writer_flush(writer), "No space left on device");
	assert_int_equal(dup2(file, fd), fd);
	writer_add(writer, &(struct trace_note){ "there is room again" });
	assert_error(writer_flush(writer), "No space left on device");
	assert_int_equal(writer_size(writer), 0);
	assert_int_equal(read_whole("trace").size, 0);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(random_rows_of_every_table_come_back),
		IN_SCRATCH(a_long_table_is_split_into_chunks),
		IN_SCRATCH(rows_that_compress_to_nothing_are_padded),
		IN_SCRATCH(the_longest_values_are_cut_and_still_fit),
		IN_SCRATCH(a_trace_passes_through_a_pipe_in_small_pieces),
		IN_SCRATCH(each_flush_can_be_read_from_a_pipe_at_once),
		IN_SCRATCH(a_growing_file_is_whole_after_each_flush),
		IN_SCRATCH(nothing_follows_a_failed_write),
	};

	return RUN_TESTS(tests, argc, argv);
}
