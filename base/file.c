#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	READ_STEP = 64 << 10,
	MAX_LINE = 4096
};

void fd_close(int *fd)
{
	int saved = errno;

	if (*fd >= 0)
		close(fd_take(fd));
	errno = saved;
}

int fd_take(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

int file_open_regular(const char *path, int flags)
{
	// O_PATH pins the file without opening it, so what is checked is what gets opened.
	SCOPED(fd_close) int pinned = open(path, O_PATH | O_CLOEXEC | flags);
	struct stat status;
	char by_descriptor[32];

	if (pinned < 0 || fstat(pinned, &status) < 0)
		return -1;
	if (!S_ISREG(status.st_mode)) {
		errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
		return -1;
	}
	snprintf(by_descriptor, sizeof(by_descriptor), "/proc/self/fd/%d", pinned);
	return open(by_descriptor, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

struct error *file_read(const char *path, size_t limit, byte_buffer *out)
{
	SCOPED(fd_close) int fd = file_open_regular(path, 0);

	if (fd < 0)
		return error_system(errno, "cannot open %s", path);
	while (limit) {
		size_t step = MIN(limit, READ_STEP);

		vector_reserve(out, out->count + step);
		ssize_t got = TEMP_FAILURE_RETRY(read(fd, out->items + out->count, step));

		if (got < 0)
			return error_system(errno, "cannot read %s", path);
		if (!got)
			break;
		out->count += got;
		limit -= got;
	}
	return NULL;
}

char *file_read_line(const char *path)
{
	SCOPED(vector_free) byte_buffer content = { 0 };
	AUTO(error_free) struct error *err = file_read(path, MAX_LINE, &content);

	if (err)
		return NULL;
	char *line = mem_copy(content.items, content.count);

	*strchrnul(line, '\n') = '\0';
	return line;
}

long file_read_number(const char *path, long otherwise)
{
	AUTO(free) char *line = file_read_line(path);
	char *end = line;
	long value = line ? strtol(line, &end, 10) : 0;

	return end == line ? otherwise : value;
}

int fd_write_all(int fd, struct bytes bytes)
{
	for (size_t done = 0; done < bytes.size;) {
		ssize_t wrote = TEMP_FAILURE_RETRY(write(fd, bytes.data + done, bytes.size - done));

		if (wrote < 0)
			return errno;
		done += wrote;
	}
	return 0;
}

char *fd_path(int fd)
{
	AUTO(free) char *by_descriptor = mem_printf("/proc/self/fd/%d", fd);

	return realpath(by_descriptor, NULL);
}

const char *path_base(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

char *path_beside(const char *file, const char *name)
{
	int folder_length = *name == '/' ? 0 : path_base(file) - file;

	return mem_printf("%.*s%s", folder_length, file, name);
}
