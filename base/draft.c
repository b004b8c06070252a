#include "base/draft.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static struct error *write_failure(const struct draft *draft)
{
	return error_system(errno, "cannot write %s", draft->path);
}

struct error *draft_open(struct draft *draft, const char *path)
{
	struct stat existing;
	bool exists = stat(path, &existing) == 0;
	bool in_place = exists && !S_ISREG(existing.st_mode);

	// A symbolic link stays, and its target is replaced.
	draft->path = exists && !in_place ? realpath(path, NULL) : mem_strdup(path);
	if (!draft->path)
		return error_system(errno, "cannot write %s", path);

	AUTO(free) char *beside = in_place ? NULL : mem_printf("%s.%d.tmp", draft->path, getpid());

	draft->file = in_place ? fopen(path, "we") : fopen(beside, "wxe");
	if (!draft->file)
		return write_failure(draft);
	draft->temporary_path = TAKE(beside);
	if (exists && !in_place && fchmod(fileno(draft->file), existing.st_mode & ACCESSPERMS))
		return write_failure(draft);
	return NULL;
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
