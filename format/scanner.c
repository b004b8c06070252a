#include "format/scanner.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum {
	READ_STEP = 1 << 18
};

static struct bytes unread(const struct scanner *scanner)
{
	return (struct bytes){ scanner->window.items + scanner->consumed,
			       scanner->window.count - scanner->consumed };
}

// Reads until `wanted` bytes are unread, or the input ends.
static struct error *fill(struct scanner *scanner, size_t wanted)
{
	byte_buffer *window = &scanner->window;

	while (window->count - scanner->consumed < wanted && !scanner->at_end) {
		if (scanner->consumed > window->count / 2) {
			struct bytes rest = unread(scanner);

			memmove(window->items, rest.data, rest.size);
			window->count = rest.size;
			scanner->consumed = 0;
		}
		vector_reserve(window, window->count + READ_STEP);
		ssize_t got = TEMP_FAILURE_RETRY(
			read(scanner->fd, window->items + window->count, READ_STEP));

		if (got < 0)
			return error_system(errno, "read failed");
		window->count += got;
		scanner->at_end = !got;
	}
	return NULL;
}

static void consume(struct scanner *scanner, size_t size)
{
	scanner->consumed += size;
	scanner->offset += size;
}

static void count_damage(struct trace_damage *damage, uint64_t offset, size_t size)
{
	if (!damage->bytes)
		damage->first_offset = offset;
	damage->bytes += size;
}

static void skip_damage(struct scanner *scanner, size_t size)
{
	count_damage(&scanner->damage, scanner->offset, size);
	consume(scanner, size);
}

static void count_lost_chunk(struct trace_damage *damage, const struct chunk_header *header)
{
	damage->chunks++;
	if (header->type < TRACE_TABLE_LIMIT)
		damage->rows[header->type] += MIN(header->rows, CHUNK_MAX_ROWS);
}

static struct error *begin_trace(struct scanner *scanner, const struct file_header *header)
{
	if (header->major != TRACE_MAJOR_VERSION)
		return error_new(
			"it has trace format version %u, and this hwprof reads version %u; "
			"use a newer hwprof",
			header->major, TRACE_MAJOR_VERSION);
	scanner->version = *header;
	scanner->traces++;
	scanner->next_sequence = 0;
	consume(scanner, FILE_HEADER_SIZE);
	return NULL;
}

static bool first_chunk_follows(struct bytes bytes)
{
	struct chunk_header header;

	return bytes.size > FILE_HEADER_SIZE &&
	       chunk_header_decode((struct bytes){ bytes.data + FILE_HEADER_SIZE,
						   bytes.size - FILE_HEADER_SIZE },
				   &header);
}

struct error *scanner_start(struct scanner *scanner)
{
	struct file_header header;

	TRY(fill(scanner, FILE_HEADER_SIZE + CHUNK_HEADER_SIZE));
	struct bytes bytes = unread(scanner);

	if (!bytes.size)
		return error_new("it is empty; `hwprof record` makes a trace");
	if (file_header_decode(bytes, &header))
		return begin_trace(scanner, &header);

	bool has_magic = memcmp(bytes.data, TRACE_MAGIC, MIN(bytes.size, TRACE_MAGIC_SIZE)) == 0;

	if (has_magic && bytes.size < FILE_HEADER_SIZE)
		return error_new("it ends within its header, so it holds nothing; record again");
	if (!has_magic && !first_chunk_follows(bytes))
		return error_new("it is not an hwprof trace; `hwprof record` makes one");
	// The version is lost, but no other major version shares this one's chunk marker.
	scanner->version.major = TRACE_MAJOR_VERSION;
	scanner->traces++;
	skip_damage(scanner, FILE_HEADER_SIZE);
	return NULL;
}

void scanner_deinit(struct scanner *scanner)
{
	vector_free(&scanner->window);
}

// Skips to the next byte that could start a header of either kind.
static void skip_to_marker(struct scanner *scanner)
{
	struct bytes bytes = unread(scanner);
	size_t at = 1;

	while (at < bytes.size && bytes.data[at] != (uint8_t)CHUNK_MARKER[0] &&
	       bytes.data[at] != (uint8_t)TRACE_MAGIC[0])
		at++;
	skip_damage(scanner, at);
}

static struct error *find_header(struct scanner *scanner, struct chunk_header *header, bool *found)
{
	for (*found = false;;) {
		struct file_header file_header;

		TRY(fill(scanner, CHUNK_HEADER_SIZE));
		struct bytes bytes = unread(scanner);

		if (file_header_decode(bytes, &file_header)) {
			TRY(begin_trace(scanner, &file_header));
		} else if (bytes.size < CHUNK_HEADER_SIZE) {
			scanner->damage.cut |= bytes.size > 0;
			consume(scanner, bytes.size);
			return NULL;
		} else if (chunk_header_decode(bytes, header) && header->size <= CHUNK_MAX_SIZE &&
			   header->sequence >= scanner->next_sequence) {
			*found = true;
			return NULL;
		} else {
			skip_to_marker(scanner);
		}
	}
}

// Bytes may be missing from a bad payload, so the next chunk is sought inside it: but not inside
// one that such a search found, which would let a file have the same bytes hashed without end.
static void skip_bad_chunk(struct scanner *scanner, const struct chunk_header *header)
{
	size_t size = MIN(CHUNK_HEADER_SIZE + header->size, unread(scanner).size);
	bool search_inside = scanner->offset >= scanner->suspect_until;

	scanner->suspect_until = MAX(scanner->suspect_until, scanner->offset + size);
	count_lost_chunk(&scanner->damage, header);
	skip_damage(scanner, search_inside ? CHUNK_HEADER_SIZE : size);
}

static bool ends_here(struct bytes bytes, const struct chunk_header *header)
{
	return bytes.size < CHUNK_HEADER_SIZE + header->size &&
	       !memmem(bytes.data + 1, bytes.size - 1, CHUNK_MARKER, CHUNK_MARKER_SIZE);
}

struct error *scanner_next(struct scanner *scanner, struct chunk_header *header,
			   struct bytes *payload)
{
	for (*payload = (struct bytes){ 0 };;) {
		bool found;

		TRY(find_header(scanner, header, &found));
		if (!found)
			return NULL;
		scanner->damage.chunks += header->sequence - scanner->next_sequence;
		scanner->next_sequence = header->sequence + 1;

		size_t size = CHUNK_HEADER_SIZE + header->size;

		TRY(fill(scanner, size));
		struct bytes bytes = unread(scanner);
		struct bytes stored = { bytes.data + CHUNK_HEADER_SIZE, header->size };

		if (bytes.size >= size && framing_checksum(stored) == header->checksum) {
			consume(scanner, size);
			*payload = stored;
			return NULL;
		}
		if (ends_here(bytes, header)) {
			scanner->damage.cut = true;
			count_lost_chunk(&scanner->damage, header);
			consume(scanner, bytes.size);
		} else {
			skip_bad_chunk(scanner, header);
		}
	}
}

void scanner_reject(struct scanner *scanner, const struct chunk_header *header)
{
	size_t size = CHUNK_HEADER_SIZE + header->size;

	count_lost_chunk(&scanner->damage, header);
	count_damage(&scanner->damage, scanner->offset - size, size);
}
