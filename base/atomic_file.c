#include "base/atomic_file.h"

#include "base/file.h"
#include "base/sudo.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct error *output_file_error(const char *path)
{
	struct error *err = error_system(errno, "cannot write %s", path);

	if (!sudo_is_in_effect() || (err->code != EACCES && err->code != EPERM))
		return err;
	return error_advise(err, "under sudo, hwprof writes only where your own user may");
}

struct error *output_file_open(const char *path, bool appends, FILE **out)
{
	SCOPED(sudo_leave) struct sudo_scope scope = sudo_enter();

	*out = fopen(path, appends ? "ae" : "we");
	return *out ? NULL : output_file_error(path);
}

static struct error *create_beside(struct atomic_file *output, mode_t mode)
{
	AUTO(free) char *path = mem_printf("%s.%d.tmp", output->path, getpid());
	SCOPED(fd_close) int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);

	if (fd < 0)
		return output_file_error(output->path);
	output->temporary_path = TAKE(path);
	output->file = fdopen(fd, "w");
	if (!output->file)
		return output_file_error(output->path);
	fd = -1;
	return NULL;
}

static struct error *open_atomic_file(struct atomic_file *output, const char *path, bool is_private)
{
	SCOPED(sudo_leave) struct sudo_scope scope = sudo_enter();
	struct stat existing;
	bool exists = stat(path, &existing) == 0;
	bool in_place = exists && !S_ISREG(existing.st_mode);

	// A symbolic link stays, and its target is replaced.
	output->path = exists && !in_place ? realpath(path, NULL) : mem_strdup(path);
	if (!output->path)
		return output_file_error(path);
	if (in_place)
		return output_file_open(path, false, &output->file);
	TRY(create_beside(output, is_private || exists ? S_IRUSR | S_IWUSR : DEFFILEMODE));
	if (exists && !is_private && fchmod(fileno(output->file), existing.st_mode & ACCESSPERMS))
		return output_file_error(output->path);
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
	SCOPED(sudo_leave) struct sudo_scope scope = sudo_enter();

	if (fflush(output->file) || ferror(output->file) || fclose(TAKE(output->file)))
		return output_file_error(output->path);
	if (output->temporary_path && rename(output->temporary_path, output->path))
		return output_file_error(output->path);
	free(TAKE(output->temporary_path));
	return NULL;
}

void atomic_file_deinit(struct atomic_file *output)
{
	SCOPED(sudo_leave) struct sudo_scope scope = sudo_enter();

	if (output->file)
		fclose(output->file);
	if (output->temporary_path)
		unlink(output->temporary_path);
	free(output->temporary_path);
	free(output->path);
}
