// How damage is survived. Each chunk's header has a marker, a checksum of its own and one of the
// payload. Where a header does not check out, the scanner skips to the next byte that could start
// one; where a payload does not, it searches inside it, as bytes may be missing. Sequence numbers
// show which chunks were lost, repeated, or belong to another trace.
#include "format/scanner.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum {
	READ_STEP = 1 << 18,
	FIRST_CHUNK_WITHIN = 1 << 16, // Of the start of an input that has lost its file header.
	SPARE_HASHING = 4 * CHUNK_MAX_SIZE,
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
		ssize_t got = TEMP_FAILURE_RETRY(read(scanner->fd, window->items + window->count,
						      MIN(READ_STEP, scanner->bytes_left)));

		if (got < 0)
			return error_system(errno, "read failed");
		window->count += got;
		scanner->bytes_left -= got;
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
	scanner->damage_end = scanner->offset;
}

static void count_lost_chunk(struct trace_damage *damage, const struct chunk_header *header)
{
	damage->chunks++;
	if (header->type < TRACE_TABLE_LIMIT)
		damage->rows[header->type] += MIN(header->rows, CHUNK_MAX_ROWS);
}

static void begin_trace(struct scanner *scanner)
{
	scanner->traces++;
	scanner->seen.count = 0;
}

static struct error *accept_file_header(struct scanner *scanner, const struct file_header *header)
{
	if (header->major != TRACE_MAJOR_VERSION)
		return error_new(
			"it has trace format version %u, and this hwprof reads version %u; "
			"use a newer hwprof",
			header->major, TRACE_MAJOR_VERSION);
	scanner->version = *header;
	begin_trace(scanner);
	consume(scanner, FILE_HEADER_SIZE);
	return NULL;
}

// True also if the bytes end within the marker.
static bool starts_like(struct bytes bytes, const char *marker)
{
	return memcmp(bytes.data, marker, MIN(bytes.size, strlen(marker))) == 0;
}

static bool has_early_chunk(struct bytes bytes)
{
	struct chunk_header header;

	for (size_t at = 0; at < MIN(bytes.size, FIRST_CHUNK_WITHIN); at++) {
		if (chunk_header_decode((struct bytes){ bytes.data + at, bytes.size - at },
					&header))
			return true;
	}
	return false;
}

struct error *scanner_start(struct scanner *scanner, int fd, uint64_t size_limit)
{
	struct file_header header;

	scanner->fd = fd;
	scanner->bytes_left = size_limit;
	TRY(fill(scanner, FILE_HEADER_SIZE));
	if (file_header_decode(unread(scanner), &header))
		return accept_file_header(scanner, &header);

	TRY(fill(scanner, FIRST_CHUNK_WITHIN + CHUNK_HEADER_SIZE));
	struct bytes bytes = unread(scanner);
	bool has_magic = starts_like(bytes, TRACE_MAGIC);

	if (!bytes.size)
		return error_new("it is empty; `hwprof record` makes a trace");
	if (has_magic && bytes.size < FILE_HEADER_SIZE)
		return error_new("it ends within its header, so it holds nothing; record again");
	if (!has_magic && !has_early_chunk(bytes))
		return error_new("it is not an hwprof trace; `hwprof record` makes one");
	// The version is lost, but no other major version shares this one's chunk marker.
	scanner->version.major = TRACE_MAJOR_VERSION;
	begin_trace(scanner);
	return NULL;
}

void scanner_deinit(struct scanner *scanner)
{
	vector_free(&scanner->window);
	vector_free(&scanner->seen);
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

static uint64_t next_sequence(const struct scanner *scanner)
{
	return scanner->seen.count ? (uint64_t)vector_last(&scanner->seen)->sequence + 1 : 0;
}

// A sequence number that comes again with other contents belongs to a trace whose file header was
// lost. Taking that trace for the current one would give its samples the wrong stacks.
static bool is_of_another_trace(const struct scanner *scanner, const struct chunk_header *header)
{
	size_t count = vector_count_up_to(&scanner->seen, sequence, header->sequence);
	const struct seen_chunk *twin = count ? &scanner->seen.items[count - 1] : NULL;

	return twin && twin->sequence == header->sequence && twin->checksum != header->checksum;
}

// False for a chunk that is repeated or out of order.
static bool claim_sequence(struct scanner *scanner, const struct chunk_header *header)
{
	if (is_of_another_trace(scanner, header))
		begin_trace(scanner);
	if (header->sequence < next_sequence(scanner))
		return false;
	scanner->damage.chunks += header->sequence - next_sequence(scanner);
	vector_push(&scanner->seen, (struct seen_chunk){ header->sequence, header->checksum });
	return true;
}

static bool ends_within_header(const struct scanner *scanner)
{
	struct bytes bytes = unread(scanner);

	return bytes.size < CHUNK_HEADER_SIZE && scanner->offset > scanner->damage_end &&
	       (starts_like(bytes, CHUNK_MARKER) || starts_like(bytes, TRACE_MAGIC));
}

static struct error *find_header(struct scanner *scanner, struct chunk_header *header, bool *found)
{
	for (*found = false; !*found;) {
		struct file_header file_header;

		TRY(fill(scanner, CHUNK_HEADER_SIZE));
		struct bytes bytes = unread(scanner);

		if (!bytes.size)
			break;
		if (file_header_decode(bytes, &file_header)) {
			TRY(accept_file_header(scanner, &file_header));
		} else if (chunk_header_decode(bytes, header) && header->size <= CHUNK_MAX_SIZE &&
			   claim_sequence(scanner, header)) {
			*found = true;
		} else if (ends_within_header(scanner)) {
			scanner->damage.cut = true;
			consume(scanner, bytes.size);
		} else {
			skip_to_marker(scanner);
		}
	}
	return NULL;
}

// Bytes may be missing from a bad payload, so the next chunk is sought inside it: but within a
// budget, or nested headers could have the same bytes hashed without end.
static void skip_bad_chunk(struct scanner *scanner, const struct chunk_header *header)
{
	size_t size = MIN(CHUNK_HEADER_SIZE + header->size, unread(scanner).size);
	bool search_inside = scanner->hashed_in_vain <= SPARE_HASHING + 2 * scanner->offset;

	scanner->hashed_in_vain += size;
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
