// A damaged trace gives exactly its intact chunks, and the reader says that it was damaged.

#include <fcntl.h>

#include "base/file.h"
#include "format/writer.h"
#include "tests/support/raw_trace.h"

struct original {
	struct bytes bytes;
	struct reading reading;
};

// Two segments of three chunks each.
static struct original small_trace(uint64_t seed)
{
	SCOPED(fd_close) int fd = open("trace", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
	AUTO(writer_destroy) struct writer *writer = writer_create(fd);
	uint64_t run_id = random_next(&seed);

	for (unsigned segment = 0; segment < 2; segment++) {
		writer_start_segment(writer);
		writer_add(writer, &(struct trace_run){ .id = run_id, .host = "host" });
		for (unsigned i = 0; i < 8; i++) {
			writer_add(writer, &(struct trace_sample){ .time = random_next(&seed) });
			if (i % 4 == 3)
				assert_no_error(writer_flush(writer));
		}
	}
	struct bytes bytes = read_whole("trace");
	struct reading reading = read_trace_bytes(bytes);

	assert_undamaged(&reading);
	assert_int_equal(reading.chunks.count, 6);
	return (struct original){ bytes, reading };
}

static size_t chunk_start(const struct original *original, size_t index)
{
	return index ? original->reading.chunks.items[index - 1].end : FILE_HEADER_SIZE;
}

// Reads the trace with the bytes in [from, to) replaced.
static struct reading read_edited(struct bytes trace, size_t from, size_t to, struct bytes with)
{
	SCOPED(vector_free) byte_buffer edited = { 0 };

	buffer_append(&edited, trace.data, from);
	buffer_append(&edited, with.data, with.size);
	buffer_append(&edited, trace.data + to, trace.size - to);
	return read_trace_bytes(buffer_bytes(&edited));
}

// The reading must be the original's chunks that an edit of [from, to) left alone, and no others.
static void assert_survivors(const struct original *original, const struct reading *reading,
			     size_t from, size_t to)
{
	size_t survivors = 0, segment = SIZE_MAX;

	assert_no_error(reading->err);
	for (size_t i = 0; i < original->reading.chunks.count; i++) {
		const struct chunk_summary *expected = &original->reading.chunks.items[i];

		if (from < expected->end && to > chunk_start(original, i))
			continue;
		if (survivors >= reading->chunks.count)
			fail_msg("an edit of bytes %zu to %zu lost chunk %zu", from, to, i);
		const struct chunk_summary *actual = &reading->chunks.items[survivors++];

		assert_int_equal(actual->table, expected->table);
		assert_int_equal(actual->first_id, expected->first_id);
		assert_int_equal(actual->digest, expected->digest);
		assert_int_equal(actual->starts_segment, segment != i / 3);
		segment = i / 3;
	}
	assert_int_equal(reading->chunks.count, survivors);
}

TEST(every_cut)
{
	struct original original = small_trace(1);

	for (size_t size = 1; size < original.bytes.size; size++) {
		struct reading reading =
			read_trace_bytes((struct bytes){ original.bytes.data, size });

		if (size < FILE_HEADER_SIZE) {
			assert_error(reading.err, "ends within its header");
			continue;
		}
		assert_survivors(&original, &reading, size, SIZE_MAX);
		assert_int_equal(reading.damage.cut,
				 size != chunk_start(&original, reading.chunks.count));
		assert_int_equal(reading.damage.bytes, 0);
	}
}

// The damage is the whole of the one header or chunk that holds the offset.
static void assert_damage_around(const struct original *original, const struct trace_damage *damage,
				 size_t offset)
{
	size_t index = vector_count_up_to(&original->reading.chunks, end, offset);
	const struct chunk_summary *chunk = &original->reading.chunks.items[index];
	size_t start = chunk_start(original, index);

	assert_false(damage->cut);
	assert_int_equal(damage->first_offset, offset < start ? 0 : start);
	assert_int_equal(damage->bytes, offset < start ? FILE_HEADER_SIZE : chunk->end - start);
	if (offset >= start + CHUNK_HEADER_SIZE) {
		assert_int_equal(damage->chunks, 1);
		assert_int_equal(damage->rows[chunk->table], chunk->count);
	}
}

TEST(every_flipped_bit)
{
	struct original original = small_trace(2);

	for (size_t at = 0; at < original.bytes.size; at++) {
		for (unsigned bit = 0; bit < 8; bit++) {
			uint8_t flipped = original.bytes.data[at] ^ 1 << bit;
			struct reading reading = read_edited(original.bytes, at, at + 1,
							     (struct bytes){ &flipped, 1 });

			assert_survivors(&original, &reading, at, at + 1);
			assert_damage_around(&original, &reading.damage, at);
		}
	}
}

TEST(removed_ranges)
{
	struct original original = small_trace(3);
	const uint8_t *data = original.bytes.data;

	for (size_t from = 0; from < chunk_start(&original, 5); from += 3) {
		for (size_t to = from + 1; to < chunk_start(&original, 5); to += 11) {
			// Between equal bytes, it is ambiguous which were removed.
			if (data[from] == data[to] || (from && data[from - 1] == data[to - 1]))
				continue;
			struct reading reading =
				read_edited(original.bytes, from, to, (struct bytes){ 0 });

			assert_survivors(&original, &reading, from, to);
			assert_true(has_damage(&reading));
		}
	}
}

TEST(a_missing_chunk_is_counted)
{
	struct original original = small_trace(4);
	size_t from = chunk_start(&original, 1), to = chunk_start(&original, 2);
	struct reading reading = read_edited(original.bytes, from, to, (struct bytes){ 0 });

	assert_survivors(&original, &reading, from, to);
	assert_int_equal(reading.damage.chunks, 1);
	assert_int_equal(reading.damage.bytes, 0);
}

TEST(shortened_neighbours_do_not_hide_the_chunk_after_them)
{
	struct original original = small_trace(5);
	size_t second = chunk_start(&original, 2), third = chunk_start(&original, 3);
	size_t from = second - 10;
	struct bytes kept = { original.bytes.data + second, third - second - 10 };
	struct reading reading = read_edited(original.bytes, from, third, kept);

	assert_survivors(&original, &reading, from, third);
	assert_int_equal(reading.damage.rows[TRACE_SAMPLES], 8);
}

TEST(inserted_bytes)
{
	static const char junk[] = "<" CHUNK_MARKER TRACE_MAGIC "not what they seem to start>";
	struct original original = small_trace(6);

	for (size_t at = 0; at <= original.bytes.size; at++) {
		struct reading reading =
			read_edited(original.bytes, at, at,
				    (struct bytes){ (const uint8_t *)junk, strlen(junk) });

		assert_survivors(&original, &reading, at, at);
		assert_true(reading.damage.bytes > 0);
	}
}

TEST(duplicated_ranges_count_once)
{
	struct original original = small_trace(7);

	for (size_t chunks = 1; chunks <= original.reading.chunks.count; chunks++) {
		size_t at = chunk_start(&original, chunks);

		for (size_t from = 1; from < at; from++) {
			struct bytes again = { original.bytes.data + from, at - from };
			struct reading reading = read_edited(original.bytes, at, at, again);

			assert_survivors(&original, &reading, at, at);
			assert_true(has_damage(&reading));
		}
	}
}

// Returns the damage, having checked that all of the second trace follows what is left of the
// first.
static struct trace_damage read_joined(const struct original *first, size_t first_size,
				       const struct original *second, size_t second_from)
{
	struct bytes tail = { second->bytes.data + second_from, second->bytes.size - second_from };
	struct reading reading = read_edited(first->bytes, first_size, first->bytes.size, tail);
	struct reading rest = reading;

	reading.chunks.count = vector_count_up_to(&first->reading.chunks, end, first_size);
	assert_true(rest.chunks.count > reading.chunks.count);
	rest.chunks.items += reading.chunks.count;
	rest.chunks.count -= reading.chunks.count;
	assert_survivors(first, &reading, first_size, SIZE_MAX);
	assert_survivors(second, &rest, 0, 0);
	return reading.damage;
}

TEST(a_trace_may_follow_a_whole_or_a_cut_one)
{
	struct original first = small_trace(8), second = small_trace(9);

	assert_int_equal(read_joined(&first, first.bytes.size, &second, 0).bytes, 0);
	for (size_t size = FILE_HEADER_SIZE; size < first.bytes.size; size++) {
		size_t whole = vector_count_up_to(&first.reading.chunks, end, size);

		assert_int_equal(read_joined(&first, size, &second, 0).bytes,
				 size - chunk_start(&first, whole));
	}
}

TEST(a_trace_that_lost_its_header_is_not_taken_for_the_one_before)
{
	struct original first = small_trace(10), second = small_trace(11);

	assert_int_equal(read_joined(&first, chunk_start(&first, 2), &second, 1).bytes,
			 FILE_HEADER_SIZE - 1);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(every_cut),
		IN_SCRATCH(every_flipped_bit),
		IN_SCRATCH(removed_ranges),
		IN_SCRATCH(a_missing_chunk_is_counted),
		IN_SCRATCH(shortened_neighbours_do_not_hide_the_chunk_after_them),
		IN_SCRATCH(inserted_bytes),
		IN_SCRATCH(duplicated_ranges_count_once),
		IN_SCRATCH(a_trace_may_follow_a_whole_or_a_cut_one),
		IN_SCRATCH(a_trace_that_lost_its_header_is_not_taken_for_the_one_before),
	};

	return RUN_TESTS(tests, argc, argv);
}
