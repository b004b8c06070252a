#include "runtimes/perf_map/jit_files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "os/procfs.h"

#define FILE_CLOCK_LAG (10 * NS_PER_MS) // Files are stamped with the time of the last tick.

void jit_files_init(struct jit_files *files, uint32_t pid, bool is_live, uint64_t process_start,
		    const struct diagnostics *diagnostics)
{
	// If the process has already ended, assume hwprof's own user and pid namespace.
	struct process_status status = { .owner = geteuid(), .own_pid = pid };
	AUTO(free)
	char *tmp = is_live && procfs_read_status(pid, &status)
			    ? mem_printf("/proc/%u/root/tmp", pid)
			    : mem_strdup("/tmp");

	*files = (struct jit_files){
		.map.fd = -1,
		.dump.fd = -1,
		.diagnostics = diagnostics,
		.pid = pid,
		.own_pid = status.own_pid,
		.owner = status.owner,
		.tmp = open(tmp, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC),
		.process_start = process_start,
		.last_read_at = process_start,
	};
}

void jit_files_deinit(struct jit_files *files)
{
	jit_file_deinit(&files->map);
	jit_file_deinit(&files->dump);
	fd_close(&files->tmp);
}

// The latest time at which the file can have been written, on the samples' clock.
static int64_t written_by(const struct stat *status)
{
	return timespec_ns(status->st_mtim) + clock_offset(CLOCK_REALTIME, CLOCK_MONOTONIC) +
	       FILE_CLOCK_LAG;
}

static int refuse(struct jit_files *files, const char *path, const char *reason)
{
	if (!files->has_warned)
		note(files->diagnostics, NOTE_WARNING,
		     "not using %s for the names of generated code: %s", path_base(path), reason);
	files->has_warned = true;
	return -1;
}

static int open_trusted(struct jit_files *files, const char *path, struct stat *status)
{
	SCOPED(fd_close) int fd = file_open_regular(path, O_NOFOLLOW);

	if (fd < 0 && errno == ENOENT)
		return -1;
	if (fd < 0 || fstat(fd, status))
		return refuse(files, path,
			      errno == EINVAL ? "it is not a regular file" : strerror(errno));
	if (status->st_uid != files->owner && status->st_uid != 0)
		return refuse(files, path, "it belongs to another user than the process");
	// A file older than the process was left by an earlier one with the same pid.
	return written_by(status) < (int64_t)files->process_start ? -1 : fd_take(&fd);
}

bool is_jit_dump(const char *path)
{
	return text_starts_with(path_base(path), "jit-") && text_ends_with(path, ".dump");
}

void jit_files_open_dump(struct jit_files *files, const char *path, uint64_t inode)
{
	AUTO(free) char *inside = mem_printf("/proc/%u/root%s", files->pid, path);
	const char *paths[] = { inside, path };
	struct stat status;

	for (size_t i = 0; i < ARRAY_SIZE(paths) && files->dump.fd < 0; i++) {
		files->dump.fd = open_trusted(files, paths[i], &status);
		if (files->dump.fd >= 0 && status.st_ino != inode)
			fd_close(&files->dump.fd);
	}
}

// Some JITs replace the file, so it is opened anew each time.
static void read_map(struct jit_files *files, uint64_t since)
{
	AUTO(free)
	char *path = mem_printf("/proc/self/fd/%d/perf-%u.map", files->tmp, files->own_pid);
	struct stat status;
	int fd = open_trusted(files, path, &status);

	if (fd >= 0) {
		fd_close(&files->map.fd);
		files->map.fd = fd;
	}
	if (files->map.fd < 0 || fstat(files->map.fd, &status))
		return;
	uint64_t latest = MIN(written_by(&status), (int64_t)files->last_read_at);

	jit_file_read_map(&files->map, (struct jit_interval){ since, MAX(latest, since + 1) });
}

void jit_files_catch_up(struct jit_files *files, uint64_t time)
{
	uint64_t since = files->last_read_at;

	if (time <= since)
		return;
	files->last_read_at = clock_ns(CLOCK_MONOTONIC);
	read_map(files, since);
	if (files->dump.fd >= 0)
		jit_file_read_dump(&files->dump,
				   (struct jit_interval){ since, files->last_read_at });
}

void jit_files_warn(const struct jit_files *files)
{
	if (files->map.history.is_full || files->dump.history.is_full)
		note(files->diagnostics, NOTE_WARNING,
		     "process %u names more generated code than hwprof keeps, "
		     "so later samples in it have no name; record a shorter run",
		     files->pid);
	if (files->dump.is_broken)
		note(files->diagnostics, NOTE_WARNING,
		     "the jitdump file of process %u is malformed, so some "
		     "generated code has no name; have it write a perf map instead",
		     files->pid);
	if (files->dump.history.was_misled)
		note(files->diagnostics, NOTE_WARNING,
		     "process %u reused addresses before its jitdump file said so, "
		     "and some samples carry the name of the earlier code; have it write a perf "
		     "map instead",
		     files->pid);
}
