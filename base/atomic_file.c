#include "base/atomic_file.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static struct error *write_failure(const struct atomic_file *output)
{
	return error_system(errno, "cannot write %s", output->path);
}

static struct error *create_beside(struct atomic_file *output, mode_t mode)
{
	AUTO(free) char *path = mem_printf("%s.%d.tmp", output->path, getpid());
	SCOPED(fd_close) int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);

	if (fd < 0)
		return write_failure(output);
	output->temporary_path = TAKE(path);
	output->file = fdopen(fd, "w");
	if (!output->file)
		return write_failure(output);
	fd = -1;
	return NULL;
}

static struct error *open_atomic_file(struct atomic_file *output, const char *path, bool is_private)
{
	struct stat existing;
	bool exists = stat(path, &existing) == 0;
	bool in_place = exists && !S_ISREG(existing.st_mode);

	// A symbolic link stays, and its target is replaced.
	output->path = exists && !in_place ? realpath(path, NULL) : mem_strdup(path);
	if (!output->path)
		return error_system(errno, "cannot write %s", path);
	if (in_place) {
		output->file = fopen(path, "we");
		return output->file ? NULL : write_failure(output);
	}
	TRY(create_beside(output, is_private || exists ? S_IRUSR | S_IWUSR : DEFFILEMODE));
	if (exists && !is_private && fchmod(fileno(output->file), existing.st_mode & ACCESSPERMS))
		return write_failure(output);
	return NULL;
}

struct error *atomic_file_open(struct atomic_file *output, const char *path)
{
	return open_atomic_file(output, path, false);
}

struct error *atomic_file_open_private(struct atomic_file *output, const char *path)
{
	return open_atomic_file(output, path, true);
}

struct error *atomic_file_commit(struct atomic_file *output)
{
	if (fflush(output->file) || ferror(output->file) || fclose(TAKE(output->file)))
		return write_failure(output);
	if (output->temporary_path && rename(output->temporary_path, output->path))
		return write_failure(output);
	free(TAKE(output->temporary_path));
	return NULL;
}

void atomic_file_deinit(struct atomic_file *output)
{
	if (output->file)
		fclose(output->file);
	if (output->temporary_path)
		unlink(output->temporary_path);
	free(output->temporary_path);
	free(output->path);
}
