#include "record/trace_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/file.h"
#include "base/sudo.h"

static struct error *cannot_write(const char *name)
{
	return error_advise(output_file_error(name), "choose another file with -o");
}

static struct error *open_beside_earlier(struct trace_file *file)
{
	AUTO(free) char *provisional = mem_printf("%s.XXXXXX", file->path);

	file->earlier = file->fd;
	file->fd = mkostemp(provisional, O_CLOEXEC);
	if (file->fd < 0)
		return cannot_write(file->path);
	flock(file->fd, LOCK_EX);
	file->provisional = TAKE(provisional);
	return NULL;
}

struct error *trace_file_open(const char *name, struct trace_file *out)
{
	SCOPED(sudo_leave) struct sudo_scope scope = sudo_enter();
	bool is_stdout = strcmp(name, "-") == 0;
	bool existed = access(name, F_OK) == 0;
	struct stat status;

	*out = (struct trace_file){ .earlier = -1 };
	out->fd = is_stdout ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
			    : open(name, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY, 0600);
	if (out->fd < 0 || fstat(out->fd, &status))
		return cannot_write(name);
	if (isatty(out->fd))
		return error_new(
			"a trace cannot be written to a terminal; pipe it, or name a file with -o");
	if (is_stdout || !S_ISREG(status.st_mode))
		return NULL;
	if (flock(out->fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return error_new("another recorder is writing %s; choose another file with -o",
				 name);
	out->path = realpath(name, NULL);
	if (!out->path)
		return cannot_write(name);
	if (status.st_size)
		return open_beside_earlier(out);
	fchmod(out->fd, 0600);
	out->provisional = existed ? NULL : mem_strdup(out->path);
	return NULL;
}

struct error *trace_file_commit(struct trace_file *file)
{
	SCOPED(sudo_leave) struct sudo_scope scope = sudo_enter();

	if (file->earlier >= 0) {
		AUTO(free) char *old = mem_printf("%s.old", file->path);

		if (rename(file->path, old) || rename(file->provisional, file->path))
			return error_advise(
				error_system(errno, "cannot move %s to %s", file->path, old),
				"choose another file with -o");
		fd_close(&file->earlier);
	}
	free(TAKE(file->provisional));
	return NULL;
}

struct error *trace_file_finish(struct trace_file *file)
{
	return close(fd_take(&file->fd)) ? error_system(errno, "write failed") : NULL;
}

void trace_file_close(struct trace_file *file)
{
	SCOPED(sudo_leave) struct sudo_scope scope = sudo_enter();

	if (file->provisional)
		unlink(file->provisional);
	fd_close(&file->fd);
	fd_close(&file->earlier);
	free(TAKE(file->provisional));
	free(TAKE(file->path));
}
