#include "record/python/finder.h"

#include <fcntl.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/file.h"
#include "os/procfs.h"
#include "record/mapped_file.h"
#include "record/proc_maps.h"
#include "runtimes/python/build.h"

enum {
	MAX_EXAMINED = 1 << 16
};

void python_finder_deinit(struct python_finder *finder)
{
	intern_free(&finder->examined);
}

// The address in the file at which a mapping of code from this offset starts.
static bool find_start(const struct elf_file *file, uint64_t offset, uint64_t *out)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
		    offset < segment.p_offset + segment.p_filesz) {
			*out = segment.p_vaddr - segment.p_offset + offset;
			return true;
		}
	}
	return false;
}

// Takes over the descriptor. The pipeline tells the user of a build that is not known.
static bool examine(int fd, uint64_t offset, struct python_target *out)
{
	AUTO(elf_file_close) struct elf_file *file = NULL;
	AUTO(error_free) struct error *err = elf_file_from_fd(fd, ELF_MAY_CHANGE, &file);
	uint64_t start;

	if (err || !python_is_in(file) || !find_start(file, offset, &start))
		return false;
	err = python_build_read(file, out);
	out->runtime -= start;
	return !err;
}

bool python_finder_in_mapping(struct python_finder *finder, const struct observation *observed,
			      struct python_target *out)
{
	const struct observed_mapping *mapping = &observed->mapping;
	struct examined_mapping key = { mapping->device, mapping->inode, mapping->offset,
					mapping->size,
					XXH3_64bits(mapping->path, strlen(mapping->path)) };
	uint32_t id = intern_find(&finder->examined, key);

	if (id == INTERN_NONE) {
		struct observation copy = *observed;
		int fd = mapping->fd >= 0 ? fcntl(mapping->fd, F_DUPFD_CLOEXEC, 0)
					  : mapped_file_open(&copy);

		if (fd < 0)
			return false;
		if (finder->examined.count == MAX_EXAMINED)
			intern_clear(&finder->examined);
		id = intern_id(&finder->examined, key);
		finder->examined.items[id].has_python =
			examine(fd, mapping->offset, &finder->examined.items[id].target);
	}
	*out = finder->examined.items[id].target;
	out->runtime += mapping->address;
	return finder->examined.items[id].has_python;
}

static bool has_started(uint32_t tid, const struct python_target *target)
{
	uint64_t interpreters = 0;

	procfs_read_memory(tid, target->runtime + target->layout.runtime_interpreters,
			   &interpreters, sizeof(interpreters));
	return interpreters;
}

bool python_finder_in_maps(struct python_finder *finder, uint32_t tid, const char *maps,
			   struct python_target *out)
{
	struct observation observed = { OBSERVED_MAPPING, tid, tid,
					.time = clock_ns(CLOCK_MONOTONIC) };
	AUTO(free) char *text = mem_strdup(maps);
	struct python_target target;
	bool is_found = false;

	for (char *rest = text; rest;) {
		const char *line = strsep(&rest, "\n");

		if (!proc_maps_is_executable(line) || !proc_maps_parse(line, &observed.mapping) ||
		    !python_finder_in_mapping(finder, &observed, &target))
			continue;
		bool is_running = has_started(tid, &target);

		if (is_running || !is_found)
			*out = target;
		is_found = true;
		if (is_running)
			break;
	}
	return is_found;
}
