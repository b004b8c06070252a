#include "base/draft.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static struct error *write_failure(const struct draft *draft)
{
	return error_system(errno, "cannot write %s", draft->path);
}

static struct error *create_beside(struct draft *draft, mode_t mode)
{
	AUTO(free) char *path = mem_printf("%s.%d.tmp", draft->path, getpid());
	SCOPED(fd_close) int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);

	if (fd < 0)
		return write_failure(draft);
	draft->temporary_path = TAKE(path);
	draft->file = fdopen(fd, "w");
	if (!draft->file)
		return write_failure(draft);
	fd = -1;
	return NULL;
}

static struct error *open_draft(struct draft *draft, const char *path, bool is_private)
{
	struct stat existing;
	bool exists = stat(path, &existing) == 0;
	bool in_place = exists && !S_ISREG(existing.st_mode);

	// A symbolic link stays, and its target is replaced.
	draft->path = exists && !in_place ? realpath(path, NULL) : mem_strdup(path);
	if (!draft->path)
		return error_system(errno, "cannot write %s", path);
	if (in_place) {
		draft->file = fopen(path, "we");
		return draft->file ? NULL : write_failure(draft);
	}
	TRY(create_beside(draft, is_private || exists ? S_IRUSR | S_IWUSR : DEFFILEMODE));
	if (exists && !is_private && fchmod(fileno(draft->file), existing.st_mode & ACCESSPERMS))
		return write_failure(draft);
	return NULL;
}

struct error *draft_open(struct draft *draft, const char *path)
{
	return open_draft(draft, path, false);
}

struct error *draft_open_private(struct draft *draft, const char *path)
{
	return open_draft(draft, path, true);
}

struct error *draft_commit(struct draft *draft)
{
	if (fflush(draft->file) || ferror(draft->file) || fclose(TAKE(draft->file)))
		return write_failure(draft);
	if (draft->temporary_path && rename(draft->temporary_path, draft->path))
		return write_failure(draft);
	free(TAKE(draft->temporary_path));
	return NULL;
}

void draft_deinit(struct draft *draft)
{
	if (draft->file)
		fclose(draft->file);
	if (draft->temporary_path)
		unlink(draft->temporary_path);
	free(draft->temporary_path);
	free(draft->path);
}
