#include "push/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

#define LINE_FORMAT "%016" PRIx64 " %016" PRIx64 "\n"

enum {
	LINE_SIZE = 34,
	MIN_TO_COMPACT = 64,
};

static int open_locked(const char *path)
{
	SCOPED(fd_close)
	int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
	struct stat status;

	if (fd < 0 || (flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) || fstat(fd, &status))
		return -1;
	// With no link left, another process has just compacted it.
	errno = status.st_nlink ? EINVAL : EWOULDBLOCK;
	return S_ISREG(status.st_mode) && status.st_nlink == 1 ? fd_take(&fd) : -1;
}

// A line that a crash cut short is written over.
static void read_lines(struct journal *journal)
{
	char line[LINE_SIZE + 1] = "", *rest;
	off_t size = 0;

	for (; read(journal->fd, line, LINE_SIZE) == LINE_SIZE; size += LINE_SIZE) {
		uint64_t trace = strtoull(line, &rest, 16), upload = strtoull(rest, &rest, 16);

		if (rest == line + LINE_SIZE - 1)
			intern_id(&journal->deliveries, { trace, upload });
	}
	lseek(journal->fd, size, SEEK_SET);
}

struct error *journal_open(const char *path, struct journal *out)
{
	*out = (struct journal){ .path = mem_strdup(path), .fd = open_locked(path) };
	if (out->fd < 0 && errno == EWOULDBLOCK)
		return error_new("another `hwprof push` is sending these traces to that server");
	if (out->fd < 0)
		return error_advise(error_system(errno, "cannot note what is sent in %s", path),
				    "name a folder for that with --state");
	read_lines(out);
	return NULL;
}

void journal_close(struct journal *journal)
{
	fd_close(&journal->fd);
	intern_free(&journal->deliveries);
	free(journal->path);
}

bool journal_has(const struct journal *journal, struct delivery delivery)
{
	return intern_find(&journal->deliveries, delivery) != INTERN_NONE;
}

// The second line is for the whole trace.
struct error *journal_reserve(struct journal *journal)
{
	off_t end = lseek(journal->fd, 0, SEEK_CUR);

	if (fallocate(journal->fd, FALLOC_FL_KEEP_SIZE, end, 2L * LINE_SIZE) && errno != EOPNOTSUPP)
		return error_system(errno, "cannot write %s", journal->path);
	return NULL;
}

static bool write_line(int fd, struct delivery delivery)
{
	return dprintf(fd, LINE_FORMAT, delivery.trace, delivery.upload) == LINE_SIZE;
}

struct error *journal_add(struct journal *journal, struct delivery delivery)
{
	intern_id(&journal->deliveries, delivery);
	if (!write_line(journal->fd, delivery) || fdatasync(journal->fd))
		return error_system(errno, "cannot write %s", journal->path);
	return NULL;
}

void journal_compact(struct journal *journal, bool (*is_gone)(void *context, uint64_t trace),
		     void *context)
{
	SCOPED(journal_close)
	struct journal kept = { .path = mem_printf("%s.new", journal->path), .fd = -1 };

	vector_each (delivery, &journal->deliveries) {
		struct delivery whole = { delivery->key.trace, WHOLE_TRACE };

		if (!is_gone(context, whole.trace))
			intern_id(&kept.deliveries,
				  journal_has(journal, whole) ? whole : delivery->key);
	}
	if (journal->deliveries.count < 2 * kept.deliveries.count + MIN_TO_COMPACT)
		return;
	kept.fd = open_locked(kept.path);

	bool is_written = kept.fd >= 0 && ftruncate(kept.fd, 0) == 0;

	vector_each (delivery, &kept.deliveries)
		is_written = is_written && write_line(kept.fd, delivery->key);
	if (!is_written || fdatasync(kept.fd) || rename(kept.path, journal->path))
		return;
	struct journal old = *journal;

	*journal = (struct journal){ old.path, kept.fd, kept.deliveries };
	kept = (struct journal){ kept.path, old.fd, old.deliveries };
}
