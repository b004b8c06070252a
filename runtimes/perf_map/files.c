#include "runtimes/perf_map/files.h"

#include <ctype.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/file.h"

enum {
	WINDOW_SIZE = 1 << 16,
	REMEMBERED_BYTES = 64,
	MAX_UNWIND_SIZE = 1 << 20,

	DUMP_MAGIC = 0x4a695444,
	DUMP_HEADER_SIZE = 40,
	DUMP_USES_CPU_CLOCK = 1 << 0,
	RECORD_HEADER_SIZE = 16,
	MAX_FIXED_SIZE = 64, // Of any record's header and numbers.
	RECORD_LOAD = 0,
	RECORD_MOVE = 1,
	RECORD_UNWIND = 4,
};

void jit_file_deinit(struct jit_file *file)
{
	fd_close(&file->fd);
	jit_history_free(&file->history);
	vector_free(&file->window);
	vector_free(&file->last_read);
}

static struct bytes read_at(struct jit_file *file, uint64_t offset, size_t size)
{
	file->history.is_full |= offset >= MAX_JIT_FILE_SIZE;
	vector_reserve(&file->window, size);
	ssize_t got = file->history.is_full ? 0 : pread(file->fd, file->window.items, size, offset);

	return (struct bytes){ file->window.items, MAX(got, 0) };
}

static bool parse_hex(char **text, uint64_t *out)
{
	*text += strspn(*text, " \t");
	if (!isxdigit((unsigned char)**text))
		return false;
	*out = strtoull(*text, text, 16);
	return isblank((unsigned char)**text);
}

static void add_line(struct jit_file *file, char *line, struct jit_interval written)
{
	struct jit_load load = { .earliest = written.earliest, .latest = written.latest };

	if (!parse_hex(&line, &load.start) || !parse_hex(&line, &load.size))
		return;
	line[strcspn(line, "\r")] = '\0';
	load.name = line + strspn(line, " \t");
	if (*load.name)
		jit_history_add(&file->history, load);
}

void jit_file_read_map(struct jit_file *file, struct jit_interval written)
{
	size_t remembered = file->last_read.count;

	// Java writes its whole map again each time that it is asked to.
	if (!bytes_equal(read_at(file, file->offset - remembered, remembered),
			 buffer_bytes(&file->last_read))) {
		file->offset = 0;
		file->last_read.count = 0;
	}
	for (;;) {
		struct bytes text = read_at(file, file->offset, WINDOW_SIZE);
		char *start = (char *)file->window.items, *end = memrchr(start, '\n', text.size);

		// A line longer than the whole window means that this is not a perf map.
		file->history.is_full |= !end && text.size == WINDOW_SIZE;
		if (!end)
			return;
		end++;
		remembered = MIN(end - start, REMEMBERED_BYTES);
		file->last_read.count = 0;
		buffer_append(&file->last_read, end - remembered, remembered);
		file->offset += end - start;

		for (char *line = start, *newline; line < end; line = newline + 1) {
			newline = memchr(line, '\n', end - line);
			*newline = '\0';
			add_line(file, line, written);
		}
	}
}

static void read_dump_header(struct jit_file *file)
{
	struct cursor header = cursor_over(read_at(file, 0, DUMP_HEADER_SIZE));
	uint32_t magic = cursor_le32(&header);

	cursor_le32(&header); // The version.
	uint32_t size = cursor_le32(&header);

	cursor_bytes(&header, 20); // The machine, the pid and a time.
	file->has_own_clock = cursor_le64(&header) & DUMP_USES_CPU_CLOCK;
	if (header.overrun)
		return;
	file->is_broken = magic != DUMP_MAGIC || size < DUMP_HEADER_SIZE;
	file->offset = size;
}

static void add_load(struct jit_file *file, struct cursor *record, struct jit_load load)
{
	// Skips the pid, the tid and the virtual address, which equals the code address after it.
	cursor_bytes(record, 16);
	load.start = cursor_le64(record);
	load.size = cursor_le64(record);
	cursor_le64(record); // Its index.

	struct bytes rest = cursor_bytes(record, cursor_left(record));
	AUTO(free) char *name = mem_copy(rest.data, rest.size);

	load.name = name;
	load.unwind_offset = file->unwind_offset;
	load.unwind_size = file->unwind_size;
	file->unwind_size = 0;
	if (*name)
		jit_history_add(&file->history, load);
}

static void add_move(struct jit_file *file, struct cursor *record, struct jit_load load)
{
	cursor_bytes(record, 16);
	const struct jit_load *moved =
		jit_history_find(&file->history, cursor_le64(record), load.latest);

	load.start = cursor_le64(record);
	load.size = cursor_le64(record);
	if (!moved || record->overrun)
		return;
	load.name = moved->name;
	load.unwind_offset = moved->unwind_offset;
	load.unwind_size = moved->unwind_size;
	jit_history_add(&file->history, load);
}

// The data is an .eh_frame, and then an .eh_frame_hdr that is of no use here.
static void remember_unwind_data(struct jit_file *file, struct cursor *record)
{
	uint64_t size = cursor_le64(record), index_size = cursor_le64(record);

	cursor_le64(record);
	file->unwind_offset = file->offset + record->pos;
	file->unwind_size =
		!record->overrun && size - index_size <= MAX_UNWIND_SIZE ? size - index_size : 0;
}

void jit_file_read_dump(struct jit_file *file, struct jit_interval written)
{
	struct stat status;

	if (!file->offset)
		read_dump_header(file);
	if (!file->offset || fstat(file->fd, &status))
		return;
	while (!file->is_broken) {
		struct cursor record =
			cursor_over(read_at(file, file->offset, MAX_FIXED_SIZE + MAX_JIT_NAME));
		uint32_t type = cursor_le32(&record), size = cursor_le32(&record);
		uint64_t time = cursor_le64(&record);
		struct jit_load load = { .earliest = time, .latest = time };

		if (record.overrun || file->offset + size > (uint64_t)status.st_size)
			return;
		file->is_broken = size < RECORD_HEADER_SIZE;
		record.size = MIN(record.size, MAX(size, RECORD_HEADER_SIZE));
		// A time in the future is on some other clock than CLOCK_MONOTONIC.
		if (file->has_own_clock || time / 2 > written.latest)
			load = (struct jit_load){ .earliest = written.earliest,
						  .latest = written.latest };

		if (type == RECORD_LOAD)
			add_load(file, &record, load);
		else if (type == RECORD_MOVE)
			add_move(file, &record, load);
		else if (type == RECORD_UNWIND)
			remember_unwind_data(file, &record);
		file->offset += size;
	}
}
