#include "record/period_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/file.h"
#include "base/sudo.h"
#include "format/framing.h"

// By descriptor, so that renaming the folder cannot point the recorder at another.
static void list_names(const struct period_folder *folder, name_list *out)
{
	AUTO(free) char *path = mem_printf("/proc/self/fd/%d", folder->fd);

	folder_names(path, out);
}

struct error *period_folder_open(const char *path, struct period_folder *out)
{
	SCOPED(sudo_leave) struct sudo_scope scope = sudo_enter();
	SCOPED(names_free) name_list names = { 0 };
	struct period period;

	*out = (struct period_folder){ .path = path, .fd = -1, .file = -1 };
	if (mkdir(path, 0700) == 0 || errno == EEXIST)
		out->fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (out->fd < 0 || faccessat(out->fd, ".", W_OK, AT_EACCESS))
		return error_advise(output_file_error(path), "with --rotate, -o names a folder");
	if (flock(out->fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return error_new("another recorder is writing to %s; choose another folder with -o",
				 path);
	list_names(out, &names);
	vector_each (name, &names) {
		if (period_parse_name(*name, &period))
			out->last_number = MAX(out->last_number, period.number);
	}
	return NULL;
}

void period_folder_close(struct period_folder *folder)
{
	if (folder->file >= 0)
		error_free(period_folder_end_file(folder, lseek(folder->file, 0, SEEK_CUR)));
	fd_close(&folder->fd);
	free(folder->file_name);
}

struct error *period_folder_begin_file(struct period_folder *folder, uint64_t start,
				       uint64_t length)
{
	SCOPED(sudo_leave) struct sudo_scope scope = sudo_enter();

	free(folder->file_name);
	folder->file_name = period_name(&(struct period){ ++folder->last_number, start, length });
	folder->file = openat(folder->fd, folder->file_name,
			      O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (folder->file < 0)
		return error_system(errno, "cannot create a file");
	flock(folder->file, LOCK_EX | LOCK_NB);
	return NULL;
}

struct error *period_folder_end_file(struct period_folder *folder, uint64_t size)
{
	SCOPED(sudo_leave) struct sudo_scope scope = sudo_enter();
	SCOPED(fd_close) int file = fd_take(&folder->file);

	if (file < 0)
		return NULL;
	if (!size)
		unlinkat(folder->fd, folder->file_name, 0);
	if (ftruncate(file, size) || close(fd_take(&file)))
		return error_system(errno, "write failed");
	return NULL;
}

struct own_file {
	const char *name;
	struct period period;
	uint64_t size;
};

// A crash can leave a file empty.
static bool holds_trace(const struct period_folder *folder, const struct own_file *file)
{
	SCOPED(fd_close)
	int fd = openat(folder->fd, file->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	char start[TRACE_MAGIC_SIZE];
	ssize_t size = read(fd, start, sizeof(start));

	return size >= 0 && memcmp(start, TRACE_MAGIC, size) == 0;
}

static bool is_own(const struct period_folder *folder, struct own_file *file)
{
	struct stat status;

	if (!period_parse_name(file->name, &file->period) ||
	    fstatat(folder->fd, file->name, &status, AT_SYMLINK_NOFOLLOW))
		return false;
	file->size = status.st_size;
	return S_ISREG(status.st_mode) && status.st_uid == sudo_user_id();
}

// A restart cuts a period short.
static uint64_t time_covered(const struct period *period, uint64_t next_start)
{
	return next_start > period->start ? MIN(period->length, next_start - period->start)
					  : period->length;
}

void period_folder_trim(const struct period_folder *folder, struct retention keep,
			bool is_disk_full)
{
	SCOPED(sudo_leave) struct sudo_scope scope = sudo_enter();
	SCOPED(names_free) name_list names = { 0 };
	SCOPED(vector_free) VECTOR(struct own_file) newest_first = { 0 };
	uint64_t size = 0, time = 0, next_start = 0;

	if (!keep.size && !keep.time)
		return;
	list_names(folder, &names);
	for (size_t i = names.count; i--;) {
		struct own_file file = { .name = names.items[i] };

		if (is_own(folder, &file))
			vector_push(&newest_first, file);
	}
	vector_each (file, &newest_first) {
		bool is_newest = file == newest_first.items;

		size += is_newest ? 2 * file->size : file->size; // The next will be much like it.
		bool is_over = (keep.size && size > keep.size) ||
			       (keep.time && time >= keep.time) ||
			       (is_disk_full && file == vector_last(&newest_first));

		if (is_over && !is_newest && holds_trace(folder, file))
			unlinkat(folder->fd, file->name, 0);
		time += time_covered(&file->period, next_start);
		next_start = file->period.start;
	}
}
