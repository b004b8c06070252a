// The kernel names a mapped file by its path in the process's view, its device and its inode. We
// try each way to that file, take the first that leads to the same inode, and then ask whether the
// inode still holds what was mapped.
#include "record/mapped_file.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/file.h"
#include "record/proc_maps.h"

// Below all our other mappings, so that one here is the first line of `maps`.
#define LOW_ADDRESS ((void *)0x100000)

#define NEW_FILE_AGE (3600 * NS_PER_SECOND)
#define RECENT_TIME (2 * NS_PER_SECOND) // An open file keeps its file system from being unmounted.

enum {
	MAX_RECENT_FILES = 64
};

static bool stat_agrees(int fd, const struct observed_mapping *mapping)
{
	struct stat status;

	return !fstat(fd, &status) && status.st_dev == mapping->device &&
	       status.st_ino == mapping->inode;
}

// These kernels report the layer's device to perf, but show only the overlay's anywhere else.
static bool is_layer_hidden(int fd)
{
	struct statfs system;
	struct utsname kernel;

	return !fstatfs(fd, &system) && system.f_type == OVERLAYFS_SUPER_MAGIC && !uname(&kernel) &&
	       strverscmp(kernel.release, "6.8") >= 0 && strverscmp(kernel.release, "6.18") < 0;
}

// On btrfs and overlayfs, stat gives another device than a mapping does. So we map the file too.
static bool own_mapping_agrees(int fd, const struct observed_mapping *mapping)
{
	void *memory = mmap(LOW_ADDRESS, 1, PROT_NONE, MAP_PRIVATE, fd, 0);
	struct observed_mapping own;

	if (memory == MAP_FAILED)
		return false;
	bool is_found = proc_maps_find("/proc/self/maps", (uintptr_t)memory, &own);

	munmap(memory, 1);
	return is_found && own.inode == mapping->inode &&
	       (own.device == mapping->device || is_layer_hidden(fd));
}

// A file that is deleted and made anew often gets the same inode number.
static bool generation_agrees(int fd, const struct observed_mapping *mapping)
{
	unsigned long generation = 0;

	return !mapping->generation || ioctl(fd, FS_IOC_GETVERSION, &generation) ||
	       (uint32_t)generation == (uint32_t)mapping->generation;
}

int mapped_file_open_path(const char *path, const struct observed_mapping *mapping)
{
	SCOPED(fd_close) int fd = file_open_regular(path, 0);

	return fd >= 0 && (stat_agrees(fd, mapping) || own_mapping_agrees(fd, mapping)) &&
			       generation_agrees(fd, mapping)
		       ? fd_take(&fd)
		       : -1;
}

// The subvolumes of btrfs share one device and repeat inode numbers, so there the path must agree
// too. Elsewhere the file may have been renamed.
static int open_link(const char *link, const struct observed_mapping *mapping)
{
	SCOPED(fd_close) int fd = mapped_file_open_path(link, mapping);

	return fd >= 0 && (stat_agrees(fd, mapping) || proc_maps_link_names(link, mapping->path))
		       ? fd_take(&fd)
		       : -1;
}

// By thread, as the main one may have exited. Only root may follow map_files.
static int open_through_process(const struct observation *observed)
{
	const struct observed_mapping *mapping = &observed->mapping;
	AUTO(free) char *rooted = mem_printf("/proc/%u/root%s", observed->tid, mapping->path);
	AUTO(free) char *program = mem_printf("/proc/%u/exe", observed->tid);
	AUTO(free)
	char *mapped = proc_maps_file_link(observed->tid, mapping->address,
					   mapping->address + mapping->size);
	int fd = mapped_file_open_path(rooted, mapping);

	if (fd < 0)
		fd = open_link(program, mapping);
	return fd < 0 ? open_link(mapped, mapping) : fd;
}

// Our own view is the fastest, and outlasts the process. But unless stat proves it right, it could
// hold a snapshot of the process's file system, so then it comes last.
static int open_inode(const struct observation *observed)
{
	const struct observed_mapping *mapping = &observed->mapping;
	SCOPED(fd_close) int own = file_open_regular(mapping->path, 0);

	if (own >= 0 && !generation_agrees(own, mapping))
		fd_close(&own);
	if (own >= 0 && stat_agrees(own, mapping))
		return fd_take(&own);
	int fd = open_through_process(observed);

	return fd < 0 && own >= 0 && own_mapping_agrees(own, mapping) ? fd_take(&own) : fd;
}

static bool is_still_mapped(const struct observation *observed)
{
	AUTO(free) char *path = mem_printf("/proc/%u/maps", observed->tid);
	struct observed_mapping now;

	return proc_maps_find(path, observed->mapping.address, &now) &&
	       now.inode == observed->mapping.inode;
}

// The kernel lets nobody write to a program while it runs.
static bool is_running_program(const struct observation *observed)
{
	AUTO(free) char *path = mem_printf("/proc/%u/exe", observed->tid);
	struct stat status;

	return !stat(path, &status) && status.st_dev == observed->mapping.version.device &&
	       status.st_ino == observed->mapping.version.inode;
}

// How much later than its time stamp a write can have been. Some file systems count in seconds.
static uint64_t resolution_of(uint64_t file_time)
{
	struct timespec tick;

	clock_getres(CLOCK_REALTIME_COARSE, &tick);
	return file_time % NS_PER_SECOND ? 2 * timespec_ns(tick) : NS_PER_SECOND;
}

// A stamp in whole seconds is not worth the wait.
void mapped_file_wait_if_new(const char *path)
{
	struct stat status;

	if (stat(path, &status) || !status.st_ctim.tv_nsec)
		return;
	uint64_t changed = timespec_ns(status.st_ctim), now = clock_ns(CLOCK_REALTIME);
	uint64_t old_at = changed + resolution_of(changed);

	if (changed <= now && now < old_at) {
		struct timespec rest = timespec_of(old_at - now);

		nanosleep(&rest, NULL);
	}
}

static bool is_unwritten_since_mapped(const struct observation *observed)
{
	const struct file_version *version = &observed->mapping.version;
	uint64_t mapped_at = observed->time + clock_offset(CLOCK_MONOTONIC, CLOCK_REALTIME);

	if (version->changed + resolution_of(version->changed) <= mapped_at)
		return true;
	// The time is too close to tell, or from another clock.
	if (version->changed <= mapped_at || version->changed > clock_ns(CLOCK_REALTIME))
		return !version->links || is_running_program(observed) || is_still_mapped(observed);
	// An old mtime proves nothing by itself, as it can be set at will.
	return version->modified <= mapped_at && (!version->links || is_running_program(observed));
}

// Takes over the descriptor, and returns it or -1.
static int check_version(int opened, struct observation *observed)
{
	SCOPED(fd_close) int fd = opened;

	if (fd < 0)
		return -1;
	struct file_version *version = &observed->mapping.version;

	// This runs for each library of each process, so only a new file is read. One that has not
	// changed for long can wait for the pipeline, which reads it once.
	*version = file_version_without_ends(fd);
	if (version->changed + NEW_FILE_AGE > clock_ns(CLOCK_REALTIME))
		*version = file_version_of(fd);
	return is_unwritten_since_mapped(observed) ? fd_take(&fd) : -1;
}

int mapped_file_open(struct observation *observed)
{
	return check_version(observed->mapping.inode ? open_inode(observed) : -1, observed);
}

// While a file is open, no other can get its inode number. But one that had the number before may
// be reported late, so the record must be newer than the descriptor.
int recent_files_open(struct recent_files *files, struct observation *observed)
{
	const struct observed_mapping *mapping = &observed->mapping;

	vector_each (file, &files->list) {
		if (file->inode == mapping->inode && file->device == mapping->device &&
		    file->opened_at < observed->time)
			return check_version(fcntl(file->fd, F_DUPFD_CLOEXEC, 0), observed);
	}
	int fd = mapped_file_open(observed);

	// Where stat gives another device, the two numbers may not be unique.
	if (fd < 0 || mapping->version.device != mapping->device ||
	    files->list.count == MAX_RECENT_FILES)
		return fd;
	vector_each (file, &files->list) {
		if (file->inode == mapping->inode)
			return fd;
	}
	struct recent_file file = { mapping->device, mapping->inode, clock_ns(CLOCK_MONOTONIC),
				    fcntl(fd, F_DUPFD_CLOEXEC, 0) };

	if (file.fd >= 0)
		vector_push(&files->list, file);
	return fd;
}

void recent_files_expire(struct recent_files *files, uint64_t now)
{
	if (files->list.count && now > files->list.items[0].opened_at + RECENT_TIME)
		recent_files_deinit(files);
}

void recent_files_deinit(struct recent_files *files)
{
	vector_each (file, &files->list)
		fd_close(&file->fd);
	vector_free(&files->list);
}
