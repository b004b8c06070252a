#include "record/proc_maps.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

#define DELETED_SUFFIX " (deleted)"

enum {
	MAX_MAPS_SIZE = 1 << 28
};

char *proc_maps_read(uint32_t tid)
{
	AUTO(free) char *path = mem_printf("/proc/%u/maps", tid);

	return file_read_text(path, MAX_MAPS_SIZE);
}

bool proc_maps_is_executable(const char *line)
{
	const char *access = strchr(line, ' ');

	return access && strnlen(access, 4) == 4 && access[3] == 'x';
}

// "7f01c0000000-7f01c0021000 r-xp 00002000 fe:00 1234    /usr/lib/libc.so.6"
bool proc_maps_parse(const char *line, struct observed_mapping *out)
{
	uint64_t end;
	unsigned major, minor;
	int path_start = 0;

	*out = (struct observed_mapping){ .fd = -1 };
	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %*s %" SCNx64 " %x:%x %" SCNu64 " %n",
		   &out->address, &end, &out->offset, &major, &minor, &out->inode,
		   &path_start) != 6)
		return false;
	out->size = end - out->address;
	out->device = makedev(major, minor);
	out->path = line + path_start;
	return true;
}

bool proc_maps_find(const char *maps_path, uint64_t address, struct observed_mapping *out)
{
	FILE *maps = fopen(maps_path, "re");
	AUTO(free) char *line = NULL;
	size_t room = 0;
	bool is_found = false;

	if (!maps)
		return false;
	while (!is_found && getline(&line, &room, maps) > 0 && proc_maps_parse(line, out) &&
	       out->address <= address)
		is_found = address - out->address < out->size;
	fclose(maps);
	out->path = NULL;
	return is_found;
}

size_t proc_maps_path_length(const char *path)
{
	return strlen(path) - (text_ends_with(path, DELETED_SUFFIX) ? strlen(DELETED_SUFFIX) : 0);
}

bool proc_maps_link_names(const char *link, const char *path)
{
	char target[PATH_MAX];
	ssize_t got = readlink(link, target, sizeof(target) - 1);

	if (got < 0)
		return false;
	target[got] = '\0';
	size_t length = proc_maps_path_length(target), wanted = proc_maps_path_length(path);

	return length >= wanted && memcmp(target + length - wanted, path, wanted) == 0;
}

char *proc_maps_file_link(uint32_t tid, uint64_t start, uint64_t end)
{
	return mem_printf("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, tid, start, end);
}
