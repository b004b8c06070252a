#include "format/reader.h"

#include <zstd.h>

#include "base/cursor.h"
#include "format/column.h"

// How many ids may be missing beyond those that the bytes read so far could have defined.
enum {
	SPARE_IDS = 1 << 20
};

struct reader {
	struct scanner scanner;
	ZSTD_DCtx *decompressor;
	struct chunk_storage storage;
	bool skips_samples;

	uint32_t trace, segment;
	bool segment_is_new;
	uint64_t ids_used[TRACE_TABLE_LIMIT]; // In this segment.
	uint64_t ids_skipped;
};

void chunk_storage_free(struct chunk_storage *storage)
{
	vector_free(&storage->columns);
	vector_free(&storage->rows);
}

struct error *reader_open(int fd, struct reader **out)
{
	return reader_open_first_bytes(fd, UINT64_MAX, out);
}

struct error *reader_open_first_bytes(int fd, uint64_t size, struct reader **out)
{
	AUTO(reader_close) struct reader *reader = mem_zalloc(sizeof(*reader));

	reader->decompressor = ZSTD_createDCtx();
	if (!reader->decompressor)
		mem_exhausted();
	TRY(scanner_start(&reader->scanner, fd, size));
	*out = TAKE(reader);
	return NULL;
}

void reader_close(struct reader *reader)
{
	if (!reader)
		return;
	scanner_deinit(&reader->scanner);
	ZSTD_freeDCtx(reader->decompressor);
	chunk_storage_free(&reader->storage);
	free(reader);
}

void reader_skip_samples(struct reader *reader)
{
	reader->skips_samples = true;
}

static bool is_in_current_segment(const struct reader *reader, const struct chunk_header *header)
{
	return reader->trace == reader->scanner.traces && reader->segment == header->segment;
}

static bool is_skipped(const struct reader *reader, const struct chunk_header *header)
{
	return reader->skips_samples &&
	       (header->type == TRACE_STACKS || header->type == TRACE_SAMPLES) &&
	       is_in_current_segment(reader, header) && !reader->segment_is_new;
}

static void follow_segment(struct reader *reader, const struct chunk_header *header)
{
	if (is_in_current_segment(reader, header))
		return;
	reader->trace = reader->scanner.traces;
	reader->segment = header->segment;
	reader->segment_is_new = true;
	memset(reader->ids_used, 0, sizeof(reader->ids_used));
}

static bool claim_ids(struct reader *reader, const struct chunk_header *header)
{
	uint64_t first_id = schema_of(header->type)->first_id;
	uint64_t expected = first_id + reader->ids_used[header->type];
	uint64_t end = (uint64_t)header->first_id + header->rows;

	if (header->first_id < expected || end > UINT32_MAX)
		return false;
	uint64_t skipped = reader->ids_skipped + (header->first_id - expected);

	if (skipped > SPARE_IDS + reader->scanner.offset * CHUNK_MAX_ROWS_PER_BYTE)
		return false;
	reader->ids_skipped = skipped;
	reader->ids_used[header->type] = end - first_id;
	return true;
}

static bool decompress(struct reader *reader, struct bytes payload, struct chunk_storage *storage)
{
	size_t frame_size = ZSTD_findFrameCompressedSize(payload.data, payload.size);
	uint64_t size = ZSTD_getFrameContentSize(payload.data, payload.size);

	// An unknown or unreadable size is given as a huge one.
	if (ZSTD_isError(frame_size) || size > CHUNK_MAX_SIZE ||
	    size > payload.size * CHUNK_MAX_EXPANSION)
		return false;
	vector_reserve(&storage->columns, size);
	storage->columns.count = size;
	return ZSTD_decompressDCtx(reader->decompressor, storage->columns.items, size, payload.data,
				   frame_size) == size;
}

static bool decode_rows(const struct chunk_header *header, struct chunk_storage *storage)
{
	const struct schema *schema = schema_of(header->type);
	size_t column_count = schema_column_count(schema);
	struct cursor cursor = cursor_over(buffer_bytes(&storage->columns));

	storage->rows.count = 0;
	vector_resize(&storage->rows, header->rows * schema->row_size);
	struct row_array rows = { storage->rows.items, schema->row_size, header->rows,
				  header->first_id };

	for (size_t i = 0; i < column_count; i++)
		column_set_default(&schema->columns[i], &rows);
	for (uint64_t previous_tag = 0; cursor_left(&cursor);) {
		uint64_t tag = cursor_varint(&cursor);
		uint64_t coding = cursor_varint(&cursor);
		struct bytes values = cursor_bytes(&cursor, cursor_varint(&cursor));

		if (cursor.overrun || tag <= previous_tag)
			return false;
		if (tag <= column_count &&
		    !column_decode(&schema->columns[tag - 1], coding, values, &rows))
			return false;
		previous_tag = tag;
	}
	return true;
}

static bool decode_chunk(struct reader *reader, const struct chunk_header *header,
			 struct bytes payload, struct chunk_storage *storage)
{
	if (!header->rows || header->rows > CHUNK_MAX_ROWS ||
	    header->rows > payload.size * CHUNK_MAX_ROWS_PER_BYTE)
		return false;
	follow_segment(reader, header);
	if (!decompress(reader, payload, storage) || !decode_rows(header, storage) ||
	    !claim_ids(reader, header))
		return false;
	storage->chunk = (struct trace_chunk){
		.table = header->type,
		.starts_segment = reader->segment_is_new,
		.first_id = header->first_id,
		.count = header->rows,
		.rows = storage->rows.items,
	};
	reader->segment_is_new = false;
	return true;
}

struct error *reader_next_into(struct reader *reader, struct chunk_storage *storage,
			       const struct trace_chunk **out)
{
	for (*out = NULL;;) {
		struct chunk_header header;
		struct bytes payload;

		TRY(scanner_next(&reader->scanner, &header, &payload));
		if (!payload.data)
			return NULL;

		bool known = schema_of(header.type) && !(header.flags & CHUNK_MUST_KNOW_FLAGS);

		if (!known && header.flags & (CHUNK_REQUIRED | CHUNK_MUST_KNOW_FLAGS))
			return error_new(
				"it needs a feature that this hwprof lacks (chunk type %u, "
				"flags %#x); use a newer hwprof",
				header.type, header.flags);
		if (!known || is_skipped(reader, &header))
			continue;
		if (decode_chunk(reader, &header, payload, storage)) {
			*out = &storage->chunk;
			return NULL;
		}
		scanner_reject(&reader->scanner, &header);
	}
}

struct error *reader_next(struct reader *reader, const struct trace_chunk **out)
{
	return reader_next_into(reader, &reader->storage, out);
}

const struct trace_damage *reader_damage(const struct reader *reader)
{
	return &reader->scanner.damage;
}

uint64_t reader_size(const struct reader *reader)
{
	return reader->scanner.offset;
}

struct file_header reader_version(const struct reader *reader)
{
	return reader->scanner.version;
}
