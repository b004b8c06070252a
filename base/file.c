#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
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

void raise_descriptor_limit(void)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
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

char *file_read_text(const char *path, size_t limit)
{
	SCOPED(vector_free) byte_buffer content = { 0 };
	AUTO(error_free) struct error *err = file_read(path, limit, &content);

	return mem_copy(content.items, err ? 0 : content.count);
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

bool fd_copy(int from, int to, off_t size)
{
	for (off_t at = 0; at < size;) {
		ssize_t sent = TEMP_FAILURE_RETRY(sendfile(to, from, &at, size - at));

		if (sent <= 0)
			return !sent;
	}
	return true;
}

size_t fd_peek(int fd, void *out, size_t size)
{
	ssize_t got = pread(fd, out, size, lseek(fd, 0, SEEK_CUR));
	int copy[2];

	if (got < 0)
		got = recv(fd, out, size, MSG_PEEK | MSG_WAITALL);
	if (got < 0 && pipe2(copy, O_CLOEXEC) == 0) {
		got = tee(fd, copy[1], size, 0) > 0 ? read(copy[0], out, size) : 0;
		close(copy[0]);
		close(copy[1]);
	}
	return MAX(got, 0);
}

struct error *file_create_temporary(int *out)
{
	const char *folder = getenv("TMPDIR") ?: "/tmp";
	AUTO(free) char *path = mem_printf("%s/hwprof-XXXXXX", folder);

	*out = mkostemp(path, O_CLOEXEC);
	if (*out < 0)
		return error_advise(error_system(errno, "cannot make a file in %s", folder),
				    "set TMPDIR");
	unlink(path);
	return NULL;
}

struct error *fd_make_seekable(int fd, int *out)
{
	uint8_t block[READ_STEP];
	ssize_t size;

	if (lseek(fd, 0, SEEK_CUR) == 0) {
		*out = fcntl(fd, F_DUPFD_CLOEXEC, 0);
		return *out < 0 ? error_system(errno, "read failed") : NULL;
	}
	TRY(file_create_temporary(out));
	while ((size = TEMP_FAILURE_RETRY(read(fd, block, sizeof(block)))) > 0) {
		int code = fd_write_all(*out, (struct bytes){ block, size });

		if (code)
			return error_advise(error_system(code, "no room for a copy"), "set TMPDIR");
	}
	lseek(*out, 0, SEEK_SET);
	return size < 0 ? error_system(errno, "read failed") : NULL;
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

int folder_names(const char *path, name_list *out)
{
	AUTO(free) struct dirent **entries = NULL;
	int count = scandir(path, &entries, NULL, versionsort);

	if (count < 0)
		return errno;
	for (int i = 0; i < count; i++) {
		if (entries[i]->d_name[0] != '.')
			vector_push(out, mem_strdup(entries[i]->d_name));
		free(entries[i]);
	}
	return 0;
}

void names_free(name_list *names)
{
	vector_each (name, names)
		free(*name);
	vector_free(names);
}
