#include "symbolize/debug_file.h"

#include <elfutils/libdwelf.h>
#include <lzma.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

enum {
	READ_STEP = 1 << 16,
	MAX_EMBEDDED_SIZE = 1 << 28
};

// What a debug file must match: the build id if there is one, or else the link's checksum.
struct expected_id {
	struct bytes build_id;
	uint32_t checksum;
	bool is_supplement;
};

static uint32_t checksum_of(int fd)
{
	AUTO(free) uint8_t *block = mem_zalloc(READ_STEP);
	uint32_t checksum = 0;
	ssize_t got;

	for (off_t at = 0; (got = pread(fd, block, READ_STEP, at)) > 0; at += got)
		checksum = lzma_crc32(block, got, checksum);
	return checksum;
}

bool debug_file_has_dwarf(const struct elf_file *file)
{
	GElf_Shdr header;

	return elf_file_section(file, ".debug_info", &header) ||
	       elf_file_section(file, ".zdebug_info", &header);
}

static bool holds_debug_data(const struct elf_file *file)
{
	GElf_Shdr header;

	return elf_file_section(file, ".symtab", &header) || debug_file_has_dwarf(file) ||
	       elf_file_section(file, ".debug_str", &header); // All that some supplements have.
}

static struct elf_file *open_proven(const char *path, const struct expected_id *expected,
				    const struct debug_search *search)
{
	AUTO(elf_file_close) struct elf_file *file = elf_file_try_open(path, search->access);

	// A link may carry the binary's own name, and so lead back to it.
	if (!file || !holds_debug_data(file))
		return NULL;
	struct bytes id = expected->is_supplement ? supplement_id(file) : file->build_id;

	if (expected->build_id.size ? bytes_equal(id, expected->build_id)
				    : checksum_of(file->fd) == expected->checksum)
		return TAKE(file);
	note(search->diagnostics, NOTE_WARNING,
	     "not using %s: its %s is not that of %s; install or rebuild the matching debug file",
	     path, expected->build_id.size ? "build id" : "checksum", search->path);
	return NULL;
}

static bool is_same_file(const char *one, const char *other)
{
	struct stat a, b;

	return !stat(one, &a) && !stat(other, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static struct elf_file *open_under_roots(const char *path, const struct expected_id *expected,
					 const struct debug_search *search)
{
	AUTO(free) char *rooted = search->root ? mem_printf("%s%s", search->root, path) : NULL;
	struct elf_file *file = rooted ? open_proven(rooted, expected, search) : NULL;

	// The root is often the real one, and a file should be refused only once.
	return file || (rooted && is_same_file(rooted, path)) ? file
							      : open_proven(path, expected, search);
}

static struct elf_file *open_by_id(const struct expected_id *expected,
				   const struct debug_search *search)
{
	if (expected->build_id.size < 2)
		return NULL;
	AUTO(free) char *hex = bytes_to_hex(expected->build_id);
	AUTO(free)
	char *path = mem_printf(SYSTEM_DEBUG_FOLDER "/.build-id/%.2s/%s.debug", hex, hex + 2);

	return open_under_roots(path, expected, search);
}

struct elf_file *debug_file_by_build_id(struct bytes build_id, const struct debug_search *search)
{
	return open_by_id(&(struct expected_id){ .build_id = build_id }, search);
}

struct elf_file *debug_file_by_link(const struct elf_file *binary,
				    const struct debug_search *search)
{
	static const struct {
		const char *before, *after;
	} folders[] = { { "", "" }, { "", ".debug/" }, { SYSTEM_DEBUG_FOLDER, "" } };
	struct expected_id expected = { .build_id = binary->build_id };
	const char *name = dwelf_elf_gnu_debuglink(binary->elf, &expected.checksum);
	int folder_length = path_base(search->path) - search->path;

	for (size_t i = 0; name && !strchr(name, '/') && i < ARRAY_SIZE(folders); i++) {
		AUTO(free)
		char *path = mem_printf("%s%.*s%s%s", folders[i].before, folder_length,
					search->path, folders[i].after, name);
		struct elf_file *file = open_under_roots(path, &expected, search);

		if (file)
			return file;
	}
	return NULL;
}

struct elf_file *debug_file_at(const char *path, const struct elf_file *binary,
			       const struct debug_search *search)
{
	struct expected_id expected = { .build_id = binary->build_id };

	return dwelf_elf_gnu_debuglink(binary->elf, &expected.checksum)
		       ? open_proven(path, &expected, search)
		       : NULL;
}

struct elf_file *debug_file_supplement(const struct elf_file *debug,
				       const struct supplement_link *link, const char *cached,
				       const struct debug_search *search)
{
	struct expected_id expected = { .build_id = link->id, .is_supplement = true };
	const char *name = link->name;

	if (!link->id.size)
		return NULL;
	struct elf_file *file = (cached ? open_proven(cached, &expected, search) : NULL)
					?: open_by_id(&expected, search);

	if (file || *name == '/')
		return file ?: open_under_roots(name, &expected, search);

	// The name is relative to the debug file, which may be a copy from beside the binary.
	AUTO(free) char *opened = fd_path(debug->fd);
	AUTO(free) char *beside_debug = path_beside(opened ?: search->path, name);
	AUTO(free) char *beside_binary = path_beside(search->path, name);

	return open_proven(beside_debug, &expected, search)
		       ?: open_under_roots(beside_binary, &expected, search);
}

struct elf_file *debug_file_embedded(const struct elf_file *binary)
{
	struct bytes packed = elf_file_section_bytes(binary, ".gnu_debugdata");
	SCOPED(vector_free) byte_buffer image = { 0 };
	SCOPED(lzma_end) lzma_stream stream = { .next_in = packed.data, .avail_in = packed.size };
	struct elf_file *file = NULL;

	if (!packed.size)
		return NULL;
	lzma_ret status = lzma_stream_decoder(&stream, MAX_EMBEDDED_SIZE, 0);

	while (status == LZMA_OK && image.count < MAX_EMBEDDED_SIZE) {
		vector_reserve(&image, image.count + READ_STEP);
		stream.next_out = image.items + image.count;
		stream.avail_out = READ_STEP;
		status = lzma_code(&stream, LZMA_FINISH);
		image.count = stream.total_out;
	}
	if (status == LZMA_STREAM_END)
		error_free(elf_file_from_image(&image, &file));
	return file;
}
