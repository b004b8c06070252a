#include "base/atomic_file.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static struct error *write_failure(const struct atomic_file *atomic_file)
{
	return error_system(errno, "cannot write %s", atomic_file->path);
}

static struct error *create_beside(struct atomic_file *atomic_file, mode_t mode)
{
	AUTO(free) char *path = mem_printf("%s.%d.tmp", atomic_file->path, getpid());
	SCOPED(fd_close) int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);

	if (fd < 0)
		return write_failure(atomic_file);
	atomic_file->temporary_path = TAKE(path);
	atomic_file->file = fdopen(fd, "w");
	if (!atomic_file->file)
		return write_failure(atomic_file);
	fd = -1;
	return NULL;
}

static struct error *open_atomic_file(struct atomic_file *atomic_file, const char *path,
				      bool is_private)
{
	struct stat existing;
	bool exists = stat(path, &existing) == 0;
	bool in_place = exists && !S_ISREG(existing.st_mode);

	// A symbolic link stays, and its target is replaced.
	atomic_file->path = exists && !in_place ? realpath(path, NULL) : mem_strdup(path);
	if (!atomic_file->path)
		return error_system(errno, "cannot write %s", path);
	if (in_place) {
		atomic_file->file = fopen(path, "we");
		return atomic_file->file ? NULL : write_failure(atomic_file);
	}
	TRY(create_beside(atomic_file, is_private || exists ? S_IRUSR | S_IWUSR : DEFFILEMODE));
	if (exists && !is_private &&
	    fchmod(fileno(atomic_file->file), existing.st_mode & ACCESSPERMS))
		return write_failure(atomic_file);
	return NULL;
}

struct error *atomic_file_open(struct atomic_file *atomic_file, const char *path)
{
	return open_atomic_file(atomic_file, path, false);
}

struct error *atomic_file_open_private(struct atomic_file *atomic_file, const char *path)
{
	return open_atomic_file(atomic_file, path, true);
}

struct error *atomic_file_commit(struct atomic_file *atomic_file)
{
	if (fflush(atomic_file->file) || ferror(atomic_file->file) ||
	    fclose(TAKE(atomic_file->file)))
		return write_failure(atomic_file);
	if (atomic_file->temporary_path && rename(atomic_file->temporary_path, atomic_file->path))
		return write_failure(atomic_file);
	free(TAKE(atomic_file->temporary_path));
	return NULL;
}

void atomic_file_deinit(struct atomic_file *atomic_file)
{
	if (atomic_file->file)
		fclose(atomic_file->file);
	if (atomic_file->temporary_path)
		unlink(atomic_file->temporary_path);
	free(atomic_file->temporary_path);
	free(atomic_file->path);
}
