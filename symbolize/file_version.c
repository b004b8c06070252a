#include "symbolize/file_version.h"

#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/clock.h"

enum {
	END_SIZE = 8 << 10
};

struct file_version file_version_without_ends(int fd)
{
	struct stat status = { 0 };

	fstat(fd, &status);
	return (struct file_version){ .device = status.st_dev,
				      .inode = status.st_ino,
				      .size = status.st_size,
				      .links = status.st_nlink,
				      .modified = timespec_ns(status.st_mtim),
				      .changed = timespec_ns(status.st_ctim) };
}

struct file_version file_version_of(int fd)
{
	uint8_t ends[2 * END_SIZE];
	off_t size = file_version_without_ends(fd).size;
	ssize_t first = pread(fd, ends, END_SIZE, 0);
	ssize_t last = pread(fd, ends + MAX(first, 0), END_SIZE, MAX(size - END_SIZE, END_SIZE));

	if (first < 0 || last < 0)
		return (struct file_version){ 0 };
	// Again, so that the times are no older than the bytes.
	struct file_version version = file_version_without_ends(fd);

	version.ends = XXH3_64bits(ends, first + last);
	return version;
}

void file_version_complete(struct file_version *version, int fd)
{
	if (version->ends)
		return;
	struct file_version now = file_version_of(fd);

	if (now.changed == version->changed)
		version->ends = now.ends;
}

bool file_version_is_current(const struct file_version *version, int fd, bool has_build_id)
{
	struct file_version now = file_version_of(fd);

	if (now.size != version->size || now.modified != version->modified ||
	    now.ends != version->ends)
		return false;
	// A writer can put the mtime back, but not the ctime. That also moves when the file is
	// linked, deleted or renamed, so it counts only if nothing else decides.
	return now.changed == version->changed || has_build_id ||
	       now.size <= UINT64_C(2) * END_SIZE || now.links != version->links;
}
