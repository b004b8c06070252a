// Input that this writer would never produce: other files, later versions, and hostile chunks
// whose checksums are right.

#include <fcntl.h>
#include <zstd.h>

#include "base/file.h"
#include "format/column.h"
#include "tests/support/raw_trace.h"

#define LITERAL(text) ((struct bytes){ (const uint8_t *)(text), sizeof(text) - 1 })
#define ONE_NOTE LITERAL("\1\4\3hi\0")

enum {
	UNKNOWN_TABLE = 999
};

static struct bytes compressed(struct bytes columns)
{
	size_t room = ZSTD_compressBound(columns.size);
	uint8_t *frame = until_test_ends(mem_zalloc(room));

	return (struct bytes){ frame, ZSTD_compress(frame, room, columns.data, columns.size, 1) };
}

static void append_chunk(byte_buffer *trace, struct chunk_header header, struct bytes payload)
{
	header.size = payload.size;
	header.checksum = framing_checksum(payload);
	chunk_header_encode(&header, trace);
	buffer_append(trace, payload.data, payload.size);
}

static struct chunk_header rows_of(unsigned table, uint32_t rows)
{
	return (struct chunk_header){ .type = table, .first_id = FIRST_STACK_ID, .rows = rows };
}

// A trace of a later minor version: the given chunk, then a good note.
static struct reading read_with(struct chunk_header header, struct bytes payload)
{
	SCOPED(vector_free) byte_buffer trace = { 0 };
	struct chunk_header note = {
		.type = TRACE_NOTES, .sequence = 1, .first_id = 100, .rows = 1
	};

	file_header_encode(&(struct file_header){ TRACE_MAJOR_VERSION, 99 }, &trace);
	append_chunk(&trace, header, payload);
	append_chunk(&trace, note, compressed(ONE_NOTE));
	return read_trace_bytes(buffer_bytes(&trace));
}

static void assert_refused(struct chunk_header header, struct bytes payload)
{
	struct reading reading = read_with(header, payload);

	assert_no_error(reading.err);
	assert_int_equal(reading.chunks.count, 1);
	assert_int_equal(reading.chunks.items[0].first_id, 100);
	assert_int_equal(reading.damage.chunks, 1);
	assert_int_equal(reading.damage.first_offset, FILE_HEADER_SIZE);
	assert_int_equal(reading.damage.bytes, CHUNK_HEADER_SIZE + payload.size);
}

static void assert_decodes(struct chunk_header header, struct bytes columns, const void *rows)
{
	struct reading reading = read_with(header, compressed(columns));
	size_t row_size = schema_of(header.type)->row_size;
	uint64_t digest = 0;

	for (uint32_t i = 0; i < header.rows; i++)
		digest = digest_row(digest, header.type, (const char *)rows + i * row_size);
	assert_undamaged(&reading);
	assert_int_equal(reading.chunks.count, 2);
	assert_int_equal(reading.chunks.items[0].digest, digest);
}

TEST(other_files_are_named_for_what_they_are)
{
	SCOPED(fd_close) int folder = open(".", O_RDONLY | O_CLOEXEC);
	SCOPED(fd_close) int endless = open("/dev/zero", O_RDONLY | O_CLOEXEC);

	assert_error(read_trace_bytes(LITERAL("")).err, "is empty");
	assert_error(read_trace_bytes(LITERAL("x")).err, "not an hwprof trace");
	assert_error(read_trace_bytes(read_whole("/proc/self/exe")).err, "not an hwprof trace");
	assert_error(read_trace_fd(endless).err, "not an hwprof trace");
	assert_error(read_trace_fd(folder).err, "Is a directory");
}

TEST(a_newer_major_version_is_refused_by_name)
{
	SCOPED(vector_free) byte_buffer trace = { 0 };

	file_header_encode(&(struct file_header){ 7, 0 }, &trace);
	assert_error(read_trace_bytes(buffer_bytes(&trace)).err, "format version 7");
}

TEST(the_example_in_the_specification_decodes)
{
	const struct trace_sample samples[] = {
		{ .time = 1000, .stack = 16 },
		{ .time = 1010, .stack = 17 },
		{ .time = 900, .stack = 16 },
	};

	assert_decodes(rows_of(TRACE_SAMPLES, 3),
		       LITERAL("\x01\x11\x05\xd0\x14\xdb\x0f\x01\x05\x02\x03\x1f\x01\x20"),
		       samples);
}

TEST(unknown_columns_are_skipped_and_absent_ones_are_empty)
{
	assert_decodes(rows_of(TRACE_NOTES, 1), LITERAL("\1\4\3hi\0\x60\xff\x7f\2??"),
		       &(struct trace_note){ "hi" });
	assert_decodes(rows_of(TRACE_NOTES, 1), LITERAL(""), &(struct trace_note){ "" });
}

TEST(unknown_chunks_are_skipped_unless_required)
{
	struct chunk_header header = rows_of(UNKNOWN_TABLE, 1);
	struct reading reading = read_with(header, LITERAL("anything"));

	assert_undamaged(&reading);
	assert_int_equal(reading.chunks.count, 1);
	header.flags = CHUNK_REQUIRED;
	assert_error(read_with(header, LITERAL("anything")).err, "chunk type 999");
}

TEST(only_the_high_flags_must_be_known)
{
	struct chunk_header header = rows_of(TRACE_NOTES, 1);

	header.flags = 0x00ff;
	assert_decodes(header, ONE_NOTE, &(struct trace_note){ "hi" });
	header.flags = 0x0100;
	assert_error(read_with(header, compressed(ONE_NOTE)).err, "use a newer hwprof");
}

TEST(malformed_columns_are_refused)
{
	const struct {
		enum trace_table table;
		struct bytes columns;
	} cases[] = {
		{ TRACE_NOTES, LITERAL("\1\4\2hi") }, // No NUL.
		{ TRACE_NOTES, LITERAL("\1\4\4hi\0\0") }, // A value too many.
		{ TRACE_NOTES, LITERAL("\1\4\7hi\0") }, // Past the end.
		{ TRACE_NOTES, LITERAL("\1\0\1\0") }, // An integer for text.
		{ TRACE_NOTES, LITERAL("\0\4\1\0") }, // Tag 0.
		{ TRACE_NOTES, LITERAL("\1\4\1\0\1\4\1\0") }, // A tag twice.
		{ TRACE_STACKS, LITERAL("\1\7\1\0") }, // No such coding.
		{ TRACE_STACKS, LITERAL("\1\0\5\x80\x80\x80\x80\x10") }, // 33 bits.
		{ TRACE_STACKS, LITERAL("\1\x10\1\x80") }, // A plane missing.
		{ TRACE_STACKS, LITERAL("\1\x10\2\1\1") }, // A plane too many.
		{ TRACE_SAMPLES, LITERAL("\1\0\13\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\0") },
		{ TRACE_SAMPLES, LITERAL("\1\x10\13\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\0") },
		{ TRACE_SAMPLES, LITERAL("\10\5\5\xff\xff\xff\xff\x0f") }, // 4 GiB of bytes.
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_refused(rows_of(cases[i].table, 1), compressed(cases[i].columns));
}

TEST(impossible_counts_and_ids_are_refused)
{
	static const uint32_t row_counts[] = { 0, 1000, CHUNK_MAX_ROWS + 1, UINT32_MAX };
	static const uint32_t first_ids[] = { 0, FIRST_STACK_ID - 1, 1 << 21, UINT32_MAX };
	struct bytes no_columns = compressed(LITERAL(""));

	cap_resources();
	for (size_t i = 0; i < ARRAY_SIZE(row_counts); i++)
		assert_refused(rows_of(TRACE_STACKS, row_counts[i]), no_columns);
	for (size_t i = 0; i < ARRAY_SIZE(first_ids); i++) {
		struct chunk_header header = rows_of(TRACE_STACKS, 1);

		header.first_id = first_ids[i];
		assert_refused(header, no_columns);
	}
}

// One well-formed note of the given length, padded to the given size.
static struct bytes long_note(size_t length, size_t padded_size)
{
	SCOPED(vector_free) byte_buffer columns = { 0 };
	uint8_t *payload = until_test_ends(mem_zalloc(padded_size));

	buffer_append(&columns, "\1\4", 2);
	buffer_varint(&columns, length + 1);
	vector_resize(&columns, columns.count + length + 1);
	memset(vector_last(&columns) - length, 'x', length);
	struct bytes frame = compressed(buffer_bytes(&columns));

	assert_true(frame.size <= padded_size);
	memcpy(payload, frame.data, frame.size);
	return (struct bytes){ payload, padded_size };
}

TEST(bombs_are_refused)
{
	struct chunk_header header = rows_of(TRACE_NOTES, 1);
	size_t enough = MAX_VALUE_SIZE / CHUNK_MAX_EXPANSION + 1;

	cap_resources();
	assert_int_equal(read_with(header, long_note(MAX_VALUE_SIZE, enough)).chunks.count, 2);
	assert_refused(header, long_note(MAX_VALUE_SIZE, enough - 1));
	assert_refused(header, long_note(MAX_VALUE_SIZE + 1, enough));
	assert_refused(header, long_note(1, CHUNK_MAX_SIZE + 1));
	// Frames that claim an exabyte, and that claim no size.
	assert_refused(header, LITERAL("\x28\xb5\x2f\xfd\xc0\0\0\0\0\0\0\0\0\x10\1\0\0"));
	assert_refused(header, LITERAL("\x28\xb5\x2f\xfd\0\0\1\0\0"));
	assert_refused(header, LITERAL("not zstd"));
	assert_refused(header, LITERAL(""));
}

// Searching inside every one of these would hash some fifty gigabytes.
TEST(nested_headers_are_not_searched_without_end)
{
	SCOPED(vector_free) byte_buffer trace = { 0 };
	struct chunk_header header = { .type = TRACE_NOTES, .rows = 1, .size = 1 << 20 };

	cap_resources();
	file_header_encode(&(struct file_header){ TRACE_MAJOR_VERSION, 0 }, &trace);
	for (; header.sequence < 80000; header.sequence++)
		chunk_header_encode(&header, &trace);
	struct reading reading = read_trace_bytes(buffer_bytes(&trace));

	assert_no_error(reading.err);
	assert_int_equal(reading.chunks.count, 0);
	assert_in_range(reading.damage.rows[TRACE_NOTES], 1, 100); // One for each that was hashed.
}

static void append_random_column(byte_buffer *columns, unsigned tag, uint64_t *seed)
{
	size_t size = random_next(seed) % 5;

	vector_push(columns, tag);
	vector_push(columns, random_next(seed) & (CODING_IN_PLANES | 7));
	vector_push(columns, size);
	while (size--)
		vector_push(columns, random_next(seed) & 0x81);
}

TEST(random_columns_are_decoded_or_refused)
{
	uint64_t seed = 1;
	unsigned decoded = 0, tries = 5000;

	for (unsigned i = 0; i < tries; i++) {
		SCOPED(vector_free) byte_buffer columns = { 0 };
		struct chunk_header header = rows_of(1 + i % TRACE_ENDS, 1 + i % 2);

		for (unsigned tag = 1; tag < 10; tag++) {
			if (random_next(&seed) % 5 == 0)
				append_random_column(&columns, tag, &seed);
		}
		struct reading reading = read_with(header, compressed(buffer_bytes(&columns)));

		assert_no_error(reading.err);
		assert_int_equal(reading.chunks.count + reading.damage.chunks, 2);
		decoded += reading.chunks.count == 2;
	}
	assert_in_range(decoded, tries / 10, tries - tries / 10);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(other_files_are_named_for_what_they_are),
		IN_SCRATCH(a_newer_major_version_is_refused_by_name),
		IN_SCRATCH(the_example_in_the_specification_decodes),
		IN_SCRATCH(unknown_columns_are_skipped_and_absent_ones_are_empty),
		IN_SCRATCH(unknown_chunks_are_skipped_unless_required),
		IN_SCRATCH(only_the_high_flags_must_be_known),
		IN_SCRATCH(malformed_columns_are_refused),
		IN_SCRATCH(impossible_counts_and_ids_are_refused),
		IN_SCRATCH(bombs_are_refused),
		IN_SCRATCH(nested_headers_are_not_searched_without_end),
		IN_SCRATCH(random_columns_are_decoded_or_refused),
	};

	return RUN_TESTS(tests, argc, argv);
}
