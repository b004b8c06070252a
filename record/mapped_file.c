#include "record/mapped_file.h"

#include <inttypes.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"

static bool was_written_after(const struct stat *status, uint64_t time)
{
	uint64_t wall_time = time + clock_offset(CLOCK_MONOTONIC, CLOCK_REALTIME);

	// Either alone proves nothing: ctime changes on unlink, and mtime can be set at will.
	return timespec_ns(status->st_mtim) > wall_time && timespec_ns(status->st_ctim) > wall_time;
}

int mapped_file_open_path(const char *path, const struct observed_mapping *mapping)
{
	SCOPED(fd_close) int fd = file_open_regular(path, 0);
	unsigned long generation = 0;
	struct stat status;

	// Not the device, which stat gives differently on btrfs and overlayfs.
	if (fd < 0 || fstat(fd, &status) || status.st_ino != mapping->inode)
		return -1;
	// A file that is deleted and made anew often gets the same inode number.
	if (mapping->generation && ioctl(fd, FS_IOC_GETVERSION, &generation) == 0 &&
	    (uint32_t)generation != (uint32_t)mapping->generation)
		return -1;
	return fd_take(&fd);
}

static int open_if_same(const char *path, const struct observation *observed)
{
	SCOPED(fd_close) int fd = mapped_file_open_path(path, &observed->mapping);
	struct stat status;

	return fd < 0 || fstat(fd, &status) || was_written_after(&status, observed->time)
		       ? -1
		       : fd_take(&fd);
}

int mapped_file_open(const struct observation *observed)
{
	const struct observed_mapping *mapping = &observed->mapping;

	if (!mapping->inode)
		return -1;
	int fd = open_if_same(mapping->path, observed);

	if (fd >= 0)
		return fd;

	// By thread, as the main one may have exited. Only root may follow map_files.
	char *paths[] = {
		mem_printf("/proc/%u/root%s", observed->tid, mapping->path),
		mem_printf("/proc/%u/exe", observed->tid),
		mem_printf("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, observed->tid,
			   mapping->address, mapping->address + mapping->size),
	};

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		if (fd < 0)
			fd = open_if_same(paths[i], observed);
		free(paths[i]);
	}
	return fd;
}
