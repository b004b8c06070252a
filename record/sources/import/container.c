#include "record/sources/import/container.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/file.h"
#include "record/sources/import/records.h"
#include "record/sources/perf/decode.h"

#define MAGIC "PERFILE2"
#define SWAPPED_MAGIC "2ELIFREP"
#define OLD_MAGIC "PERFFILE"

enum {
	MAGIC_SIZE = 8,
	PIPE_HEADER_SIZE = 16,
	FILE_HEADER_SIZE = 104,
	SECTION_SIZE = 16,
	MAX_ATTR_SIZE = 4096,
	MAX_SECTION_SIZE = 1 << 28,
	// These keep the spool and the index in proportion to a compressed file.
	MAX_EXPANSION = 4096,
	MAX_RECORDS_PER_BYTE = 2,
};

struct section {
	uint64_t offset, size;
};

static bool starts_with(struct bytes bytes, const char *magic)
{
	return bytes.size >= MAGIC_SIZE && memcmp(bytes.data, magic, MAGIC_SIZE) == 0;
}

bool container_has_magic(struct bytes start)
{
	return starts_with(start, MAGIC) || starts_with(start, SWAPPED_MAGIC) ||
	       starts_with(start, OLD_MAGIC);
}

void container_deinit(struct perf_container *container)
{
	description_deinit(&container->description);
	vector_free(&container->index);
	vector_free(&container->record);
	vector_free(&container->chain);
	intern_free(&container->deferred_chains);
	vector_free(&container->unpacked);
	ZSTD_freeDCtx(container->decompressor);
	if (container->file)
		fclose(container->file);
	if (container->spool)
		fclose(container->spool);
}

static struct section read_section(struct cursor *cursor)
{
	uint64_t offset = cursor_le64(cursor);

	return (struct section){ offset, cursor_le64(cursor) };
}

// Returns no bytes unless the whole section is in the file.
static struct bytes load(const struct perf_container *container, struct section section,
			 byte_buffer *out)
{
	if (section.offset > container->size ||
	    section.size > MIN(container->size - section.offset, MAX_SECTION_SIZE))
		return (struct bytes){ 0 };
	vector_reserve(out, section.size);
	ssize_t got = pread(fileno(container->file), out->items, section.size, section.offset);

	return (struct bytes){ out->items, got == (ssize_t)section.size ? got : 0 };
}

static struct error *read_events(struct perf_container *container, struct section section,
				 uint64_t entry_size)
{
	SCOPED(vector_free) byte_buffer table = { 0 };
	SCOPED(vector_free) byte_buffer ids = { 0 };
	struct cursor entries = cursor_over(load(container, section, &table));
	// Bounds the total: in a valid file, no two events share ids.
	uint64_t ids_left = container->size;

	if (entry_size < SECTION_SIZE || entry_size > MAX_ATTR_SIZE || entries.size < entry_size)
		return error_new("its list of events is damaged or cut off");
	while (cursor_left(&entries) >= entry_size) {
		struct bytes attr = cursor_bytes(&entries, entry_size - SECTION_SIZE);
		struct section id_section = read_section(&entries);

		id_section.size = id_section.size <= ids_left ? id_section.size : 0;
		ids_left -= id_section.size;
		TRY(description_add_event(&container->description, attr,
					  load(container, id_section, &ids)));
	}
	return NULL;
}

// After the records comes a table with an entry for each set bit of `present`. All the features
// that we use are in the first 64 bits.
static void read_features(struct perf_container *container, uint64_t present, uint64_t offset)
{
	SCOPED(vector_free) byte_buffer buffer = { 0 };

	for (unsigned feature = 0; feature < FEATURE_LIMIT; feature++) {
		if (!(present >> feature & 1))
			continue;
		struct cursor entry = cursor_over(
			load(container, (struct section){ offset, SECTION_SIZE }, &buffer));
		struct section section = read_section(&entry);
		struct bytes content = load(container, section, &buffer);

		container->is_finished &= !entry.overrun && content.size == section.size;
		if (content.size)
			description_add_feature(&container->description, feature, content);
		offset += SECTION_SIZE;
	}
}

static struct error *add_record(struct perf_container *container, struct bytes record,
				uint64_t offset, bool was_compressed)
{
	struct cursor cursor = cursor_over(record);
	uint32_t type = perf_record_header(&cursor).type;
	struct observation observed;

	if (type >= RECORD_FIRST_OF_PERF)
		return description_add_record(&container->description, record);
	if (container->index.count + container->deferred_chains.count >=
	    MIN(container->size * MAX_RECORDS_PER_BYTE, UINT32_MAX))
		return error_new(
			"it unpacks to more records than a real recording of its size has");
	if (type == RECORD_CALLCHAIN_DEFERRED) {
		intern_item(&container->deferred_chains, cursor_le64(&cursor))->entry =
			(struct container_entry){ 0, offset, 0, record.size, was_compressed };
		return NULL;
	}
	uint32_t event = description_event_of(&container->description, record);

	if (event == INTERN_NONE ||
	    !perf_record_decode(record, &container->description.events.items[event].attr,
				&observed)) {
		container->unreadable_records += type == PERF_RECORD_SAMPLE;
		return NULL;
	}
	// perf gives the records that it makes up itself a time of either 0 or -1.
	vector_push(&container->index,
		    (struct container_entry){ observed.time == UINT64_MAX ? 0 : observed.time,
					      offset, container->index.count, record.size,
					      was_compressed });
	return NULL;
}

static struct error *cannot_spool(void)
{
	return error_advise(error_system(errno, "cannot unpack it"),
			    "set TMPDIR to a folder with room");
}

// Moves the complete records from the front of `unpacked` to the spool, and indexes them.
static struct error *spool_records(struct perf_container *container)
{
	byte_buffer *unpacked = &container->unpacked;
	size_t done = 0;

	for (;;) {
		struct cursor cursor = { .data = unpacked->items,
					 .size = unpacked->count,
					 .pos = done };
		size_t size = perf_record_header(&cursor).size;

		if (cursor.overrun || size > unpacked->count - done)
			break;
		if (size < sizeof(struct perf_event_header)) {
			container->is_finished = false;
			break;
		}
		TRY(add_record(container, (struct bytes){ unpacked->items + done, size },
			       container->spooled + done, true));
		done += size;
	}
	if (fwrite(unpacked->items, 1, done, container->spool) != done)
		return cannot_spool();
	container->spooled += done;
	unpacked->count -= done;
	memmove(unpacked->items, unpacked->items + done, unpacked->count);
	return NULL;
}

// All compressed records together are one zstd stream, and a record may span several of them.
static struct error *unpack(struct perf_container *container, struct bytes packed, bool *is_damaged)
{
	ZSTD_inBuffer in = { packed.data, packed.size, 0 };
	byte_buffer *unpacked = &container->unpacked;
	int fd;

	if (!container->spool) {
		TRY(file_create_temporary(&fd));
		container->spool = mem_check(fdopen(fd, "w+"));
		container->decompressor = mem_check(ZSTD_createDCtx());
	}
	for (bool is_full = false; in.pos < in.size || is_full;) {
		vector_reserve(unpacked, unpacked->count + ZSTD_DStreamOutSize());
		ZSTD_outBuffer out = { unpacked->items, unpacked->capacity, unpacked->count };

		*is_damaged =
			unpacked->count > UINT16_MAX ||
			ZSTD_isError(ZSTD_decompressStream(container->decompressor, &out, &in));
		if (*is_damaged)
			return NULL;
		unpacked->count = out.pos;
		is_full = out.pos == out.size;
		TRY(spool_records(container));
		if (container->spooled > container->size * MAX_EXPANSION)
			return error_new(
				"it unpacks to over %d times its size, as no real recording does",
				MAX_EXPANSION);
	}
	return NULL;
}

// Sets *payload to the size of any data that follows the record but is not counted in it.
static struct error *handle_record(struct perf_container *container, uint64_t offset,
				   uint64_t *payload, bool *is_damaged)
{
	struct bytes record = buffer_bytes(&container->record);
	struct cursor cursor = cursor_over(record);
	SCOPED(vector_free) byte_buffer buffer = { 0 };

	switch (perf_record_header(&cursor).type) {
	case RECORD_COMPRESSED:
		return unpack(container, cursor_bytes(&cursor, cursor_left(&cursor)), is_damaged);
	case RECORD_COMPRESSED2:
		return unpack(container, cursor_bytes(&cursor, cursor_le64(&cursor)), is_damaged);
	case RECORD_AUXTRACE:
		container->has_hardware_trace = true;
		*payload = cursor_le64(&cursor);
		return NULL;
	case RECORD_TRACING_DATA:
		*payload = cursor_le32(&cursor);
		description_add_feature(&container->description, FEATURE_TRACING_DATA,
					load(container,
					     (struct section){ offset + record.size, *payload },
					     &buffer));
		return NULL;
	default:
		return add_record(container, record, offset, false);
	}
}

// Records carry no marker or checksum, so nothing after a damaged one can be found.
static struct error *scan_records(struct perf_container *container, uint64_t offset, uint64_t end)
{
	struct perf_event_header header;
	bool is_damaged = fseeko(container->file, offset, SEEK_SET);

	while (!is_damaged && offset < end) {
		uint64_t payload = 0;

		if (fread(&header, sizeof(header), 1, container->file) != 1 ||
		    header.size < sizeof(header) || header.size > end - offset)
			break;
		size_t body_size = header.size - sizeof(header);

		vector_reserve(&container->record, header.size);
		container->record.count = header.size;
		memcpy(container->record.items, &header, sizeof(header));
		if (fread(container->record.items + sizeof(header), 1, body_size,
			  container->file) != body_size)
			break;
		TRY(handle_record(container, offset, &payload, &is_damaged));
		offset += header.size;
		is_damaged |= payload > end - offset ||
			      (payload && fseeko(container->file, payload, SEEK_CUR));
		offset += payload;
	}
	container->is_finished &= !is_damaged && offset == end && !container->unpacked.count;
	return NULL;
}

static struct error *read_file_mode(struct perf_container *container, struct cursor *header)
{
	uint64_t entry_size = cursor_le64(header);
	struct section events = read_section(header), records = read_section(header);

	read_section(header); // An old table of names.
	if (header->overrun)
		return error_new("it ends within its header, so it holds nothing");
	TRY(read_events(container, events, entry_size));

	// perf fills in the size, and adds the features, only when it finishes.
	if (records.size && records.offset + records.size > records.offset) {
		read_features(container, cursor_le64(header), records.offset + records.size);
		return scan_records(container, records.offset, records.offset + records.size);
	}
	container->is_finished = false;
	return scan_records(container, records.offset, container->size);
}

static int compare_records(const void *left, const void *right)
{
	const struct container_entry *a = left, *b = right;

	return COMPARE(a->time, b->time) ?: COMPARE(a->arrival, b->arrival);
}

// Unless every record has a time, the order in the file is all there is.
static void sort_index(struct perf_container *container)
{
	vector_each (event, &container->description.events) {
		if (!event->attr.sample_id_all || !(event->attr.sample_type & PERF_SAMPLE_TIME))
			return;
	}
	vector_sort(&container->index, compare_records);
}

struct error *container_open(struct perf_container *container, int fd)
{
	SCOPED(vector_free) byte_buffer buffer = { 0 };
	struct stat status;

	container->file = fdopen(fcntl(fd, F_DUPFD_CLOEXEC, 0), "r");
	if (!container->file || fstat(fd, &status))
		return error_system(errno, "read failed");
	container->size = status.st_size;
	container->is_finished = true;

	struct bytes start = load(
		container, (struct section){ 0, MIN(container->size, FILE_HEADER_SIZE) }, &buffer);
	struct cursor header = cursor_over(start);

	if (starts_with(start, SWAPPED_MAGIC))
		return error_new(
			"it is from a big-endian machine, which hwprof does not read; use perf");
	if (starts_with(start, OLD_MAGIC))
		return error_new("it is in perf's first format, from before Linux 3.4, which "
				 "hwprof does not read; use perf");
	if (!starts_with(cursor_bytes(&header, MAGIC_SIZE), MAGIC))
		return error_new("it is not a perf.data file");
	TRY(cursor_le64(&header) == PIPE_HEADER_SIZE
		    ? scan_records(container, PIPE_HEADER_SIZE, container->size)
		    : read_file_mode(container, &header));
	if (container->description.is_part_of_directory)
		return error_new("its samples are in other files, which hwprof does not read; "
				 "record without perf's --threads");
	if (!container->description.events.count)
		return error_new("it describes no event, so it holds nothing");
	if (container->spool && fflush(container->spool))
		return cannot_spool();
	sort_index(container);
	return NULL;
}

static struct error *read_entry(const struct perf_container *container,
				const struct container_entry *entry, byte_buffer *buffer,
				struct bytes *out)
{
	int fd = fileno(entry->was_compressed ? container->spool : container->file);

	vector_reserve(buffer, entry->size);
	if (pread(fd, buffer->items, entry->size, entry->offset) != entry->size)
		return error_new("it changed while it was being read");
	*out = (struct bytes){ buffer->items, entry->size };
	return NULL;
}

struct error *container_read(struct perf_container *container, const struct container_entry *entry,
			     struct bytes *out)
{
	return read_entry(container, entry, &container->record, out);
}

struct error *container_read_chain(struct perf_container *container, uint64_t cookie,
				   struct bytes *out)
{
	uint32_t id = intern_find(&container->deferred_chains, cookie);
	struct bytes record = { 0 };

	if (id != INTERN_NONE)
		TRY(read_entry(container, &container->deferred_chains.items[id].entry,
			       &container->chain, &record));
	struct cursor cursor = cursor_over(record);

	perf_record_header(&cursor);
	cursor_le64(&cursor); // The cookie.
	*out = cursor_array(&cursor, cursor_le64(&cursor), sizeof(uint64_t));
	return NULL;
}
