#include "record/procfs.h"

#include <inttypes.h>
#include <linux/fs.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

enum {
	MAX_ARGUMENTS_SIZE = 64 << 10,
	MAX_STATUS_SIZE = 1 << 20
};

static bool was_written_after(const struct stat *status, uint64_t time)
{
	uint64_t wall_time = time + clock_offset(CLOCK_MONOTONIC, CLOCK_REALTIME);

	// Either alone proves nothing: ctime changes on unlink, and mtime can be set at will.
	return timespec_ns(status->st_mtim) > wall_time && timespec_ns(status->st_ctim) > wall_time;
}

int procfs_open_inode(const char *path, const struct observed_mapping *mapping)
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
	SCOPED(fd_close) int fd = procfs_open_inode(path, &observed->mapping);
	struct stat status;

	return fd < 0 || fstat(fd, &status) || was_written_after(&status, observed->time)
		       ? -1
		       : fd_take(&fd);
}

int procfs_open_mapped_file(const struct observation *observed)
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

// The last number on a line such as "\nNSpid:\t4711\t1".
static uint64_t last_number(const char *status, const char *label, int base, uint64_t otherwise)
{
	const char *line = strstr(status, label);
	const char *tab = line ? memrchr(line, '\t', strcspn(line + 1, "\n") + 1) : NULL;

	return tab ? strtoull(tab, NULL, base) : otherwise;
}

bool procfs_read_status(uint32_t pid, struct process_status *out)
{
	AUTO(free) char *path = mem_printf("/proc/%u/status", pid);
	AUTO(free) char *status = file_read_text(path, MAX_STATUS_SIZE);

	// A zombie has no memory, and no root either.
	if (!strstr(status, "\nVmSize:"))
		return false;
	*out = (struct process_status){
		.owner = last_number(status, "\nUid:", 10, 0),
		.pid = last_number(status, "\nTgid:", 10, pid),
		.own_pid = last_number(status, "\nNSpid:", 10, pid),
		.tracer = last_number(status, "\nTracerPid:", 10, 0),
		// Strict mode has no filter, and allows less than any.
		.seccomp_filters = last_number(status, "\nSeccomp_filters:", 10, 0)
					   ?: last_number(status, "\nSeccomp:", 10, 0),
		.blocked_signals = last_number(status, "\nSigBlk:", 16, 0),
		.ignored_signals = last_number(status, "\nSigIgn:", 16, 0),
		.caught_signals = last_number(status, "\nSigCgt:", 16, 0),
	};
	return true;
}

size_t procfs_read_memory(uint32_t tid, uint64_t address, void *out, size_t size)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): an address in the other process.
	struct iovec local = { out, size }, remote = { (void *)address, size };
	ssize_t got = process_vm_readv(tid, &local, 1, &remote, 1, 0);

	return MAX(got, 0);
}

void procfs_read_arguments(uint32_t pid, byte_buffer *out)
{
	AUTO(free) char *path = mem_printf("/proc/%u/cmdline", pid);

	error_free(file_read(path, MAX_ARGUMENTS_SIZE, out));
	if (out->count && *vector_last(out))
		vector_push(out, '\0');
}
