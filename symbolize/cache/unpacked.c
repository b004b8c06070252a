#include "symbolize/cache/unpacked.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/sudo.h"
#include "symbolize/cache/folder.h"

static bool is_worth_unpacking(const struct elf_file *file)
{
	GElf_Shdr header;

	// zstd is quick to decompress.
	return file->fd >= 0 && !elf_file_is_zstd(file, ".debug_info") &&
	       elf_file_section(file, ".debug_info", &header) && header.sh_flags & SHF_COMPRESSED;
}

static bool has_room_for(const struct elf_file *file, uint64_t size)
{
	SCOPED(cache_folder_close) struct cache_folder folder;
	AUTO(error_free) struct error *err = cache_folder_open(&folder, false);
	GElf_Chdr packed;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (gelf_getchdr(section, &packed) &&
		    __builtin_add_overflow(size, packed.ch_size, &size))
			return false;
	}
	// Evict nothing for this copy: it can be made again, and a cached binary cannot.
	return !err && size <= folder.limit && cache_folder_size(&folder) <= folder.limit - size;
}

static bool unpack(int original, off_t size, int copy)
{
	if (!fd_copy(original, copy, size) || lseek(copy, 0, SEEK_END) != size)
		return false;
	AUTO(elf_end) Elf *elf = elf_begin(copy, ELF_C_RDWR, NULL);
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) ||
		    (header.sh_flags & SHF_COMPRESSED && elf_compress(section, 0, 0) < 0))
			return false;
	}
	return elf_update(elf, ELF_C_WRITE) > 0;
}

static void add_copy(int entry_fd, const char *name, const struct elf_file *file, off_t size)
{
	SCOPED(fd_close) int lock = cache_entry_lock(entry_fd);

	if (lock < 0 || !has_room_for(file, size))
		return;
	SCOPED(fd_close) int copy = cache_entry_open_partial(entry_fd);

	if (copy < 0 || !unpack(file->fd, size, copy) ||
	    renameat(entry_fd, CACHE_PARTIAL, entry_fd, name))
		unlinkat(entry_fd, CACHE_PARTIAL, 0);
}

int cache_unpacked_open(const char *entry, const struct elf_file *file)
{
	struct stat status;

	// Under sudo it might be a file that the cache's owner may not read.
	if (!entry || !is_worth_unpacking(file) || sudo_is_in_effect() || fstat(file->fd, &status))
		return -1;
	const uint64_t identity[] = { status.st_dev, status.st_ino, status.st_size,
				      timespec_ns(status.st_ctim) };
	AUTO(free)
	char *name = mem_printf("unpacked-%016" PRIx64, XXH3_64bits(identity, sizeof(identity)));
	SCOPED(fd_close) int entry_fd = open(entry, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	if (faccessat(entry_fd, name, F_OK, 0))
		add_copy(entry_fd, name, file, status.st_size);
	return openat(entry_fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}
