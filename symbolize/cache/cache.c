#include "symbolize/cache/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/sudo.h"
#include "base/units.h"
#include "symbolize/cache/folder.h"
#include "symbolize/cache/hashes.h"
#include "symbolize/dwarf/companions.h"

struct cache {
	const struct diagnostics *diagnostics;
	struct cache_folder folder;
	int hashes_fd;
	uint64_t size; // Valid if has_grown: the size last measured, plus what we added since.
	bool has_started, has_grown, has_failed, is_off;
};

// An entry that we have locked.
struct locked_entry {
	struct cache *cache;
	const struct debug_search *search;
	int fd;
	bool is_complete;
};

struct cache *cache_create(const struct diagnostics *diagnostics)
{
	struct cache *cache = mem_zalloc(sizeof(*cache));

	*cache = (struct cache){ .diagnostics = diagnostics, .folder.fd = -1, .hashes_fd = -1 };
	return cache;
}

void cache_destroy(struct cache *cache)
{
	if (!cache)
		return;
	if (cache->has_grown) // Another recorder may have used the same free room.
		cache_folder_trim(&cache->folder, cache->folder.limit);
	fd_close(&cache->hashes_fd);
	cache_folder_close(&cache->folder);
	free(cache);
}

static void note_failure(struct cache *cache, struct error *err)
{
	if (err && !cache->has_failed)
		note(cache->diagnostics, NOTE_INFO,
		     "source lines may not survive a rebuild, as the binary cache failed: %s",
		     err->message);
	if (err)
		cache->has_failed = true;
	error_free(err);
}

static void start(struct cache *cache)
{
	if (cache->has_started)
		return;
	SCOPED(sudo_leave) struct sudo_scope scope = sudo_enter();

	cache->has_started = true;
	note_failure(cache, cache_folder_open(&cache->folder, true));
	cache->is_off = cache->has_failed || !cache->folder.limit;
	if (!cache->is_off)
		cache->hashes_fd = cache_hashes_open(cache->folder.fd);
}

bool cache_hash_of(struct cache *cache, int fd, struct content_hash *out)
{
	start(cache);
	return cache_hashes_get(cache->hashes_fd, fd, out);
}

int cache_open_copy(const struct cache *cache, const struct content_hash *hash)
{
	if (cache->folder.fd < 0)
		return -1;
	SCOPED(sudo_leave) struct sudo_scope scope = sudo_enter();
	AUTO(free) char *name = bytes_to_hex(content_hash_bytes(hash));
	AUTO(free) char *path = mem_printf("%s/%s/" CACHE_BINARY, cache->folder.path, name);

	return file_open_regular(path, O_NOFOLLOW);
}

// Under sudo, whether the invoking user can read the file. It is opened again by path, because the
// permissions of its folders count too.
static bool user_can_read(int fd)
{
	if (!sudo_is_in_effect())
		return true;
	AUTO(free) char *path = fd_path(fd);
	SCOPED(fd_close) int reopened = path ? file_open_regular(path, 0) : -1;
	struct stat ours, theirs;

	return !fstat(fd, &ours) && !fstat(reopened, &theirs) && ours.st_dev == theirs.st_dev &&
	       ours.st_ino == theirs.st_ino;
}

// Turns the cache off, so that each further binary does not fill the disk again.
static struct error *write_failure(struct cache *cache)
{
	cache->is_off = true;
	return error_advise(error_system(errno, "cannot write in %s", cache->folder.path),
			    "set XDG_CACHE_HOME to another folder, or HWPROF_CACHE_SIZE to 0");
}

static bool make_room(struct cache *cache, uint64_t size)
{
	uint64_t limit = cache->folder.limit;

	if (size > limit)
		return false;
	if (!cache->has_grown || cache->size + size > limit)
		cache->size = cache_folder_trim(&cache->folder, limit - size);
	cache->has_grown = true;
	if (cache->size + size > limit)
		return false;
	cache->size += size;
	return true;
}

static bool clone_or_copy(int from, int to, off_t size)
{
	return ioctl(to, FICLONE, from) == 0 || fd_copy(from, to, size);
}

// A copy is good if it has the expected hash or, without one, if the original has stayed the same.
static bool is_good_copy(int original, const struct stat *before, int copy,
			 const struct content_hash *expected)
{
	struct content_hash hash;
	struct stat after;

	if (expected)
		return content_hash_of(copy, &hash) && memcmp(&hash, expected, sizeof(hash)) == 0;
	return !fstat(original, &after) && after.st_size == before->st_size &&
	       timespec_ns(after.st_ctim) == timespec_ns(before->st_ctim);
}

static bool holds(const struct locked_entry *entry, const char *name)
{
	return faccessat(entry->fd, name, F_OK, AT_EACCESS) == 0;
}

static struct error *add_file(struct locked_entry *entry, int fd, const char *name,
			      const struct content_hash *expected)
{
	const char *path = entry->search->path;
	struct error *err = NULL;
	struct stat status;

	if (holds(entry, name) || fstat(fd, &status))
		return NULL;
	if (!make_room(entry->cache, status.st_size))
		return error_new("%s does not fit in %s; raise HWPROF_CACHE_SIZE", path,
				 units_size(entry->cache->folder.limit).text);
	entry->is_complete = false;

	SCOPED(fd_close) int copy = cache_entry_open_partial(entry->fd);
	bool is_copied = copy >= 0 && clone_or_copy(fd, copy, status.st_size);

	if (is_copied && !is_good_copy(fd, &status, copy, expected))
		err = error_new("%s changed while it was copied; record again", path);
	else if (!is_copied || renameat(entry->fd, CACHE_PARTIAL, entry->fd, name))
		err = write_failure(entry->cache);
	if (err)
		unlinkat(entry->fd, CACHE_PARTIAL, 0);
	return err;
}

static struct error *add_companion(void *entry, int fd, const char *name)
{
	return add_file(entry, fd, name, NULL);
}

// Reads our own copy, which is safe to map.
static struct error *add_companions(struct locked_entry *entry, const struct binary *binary)
{
	const char *name = holds(entry, CACHE_DEBUG_FILE) ? CACHE_DEBUG_FILE : CACHE_BINARY;
	const struct elf_file *original = binary->debug_is_linked ? binary->debug : binary->file;
	AUTO(free) char *path = mem_printf("/proc/self/fd/%d/%s", entry->fd, name);
	AUTO(elf_file_close) struct elf_file *file = elf_file_try_open(path, ELF_STAYS);

	return file ? companions_each(file, original, entry->search, add_companion, entry) : NULL;
}

static struct error *fill_entry(struct locked_entry *entry, const struct binary *binary,
				const struct content_hash *hash)
{
	SCOPED(fd_close) int origin = cache_entry_lock(entry->fd);
	const char *path = entry->search->path;
	size_t length = strlen(path);

	if (origin < 0) // Another process may be filling or removing the entry.
		return errno == EWOULDBLOCK || errno == ENOENT ? NULL : write_failure(entry->cache);
	// The newline is written last, so it marks a complete entry. Rewriting the path also
	// updates the entry's time of last use.
	entry->is_complete = lseek(origin, 0, SEEK_END) == (off_t)length + 1;
	if (ftruncate(origin, 0) || pwrite(origin, path, length, 0) < 0)
		return write_failure(entry->cache);

	TRY(add_file(entry, binary->file->fd, CACHE_BINARY, hash));
	if (binary->debug_is_linked && user_can_read(binary->debug->fd))
		TRY(add_file(entry, binary->debug->fd, CACHE_DEBUG_FILE, NULL));
	if (!entry->is_complete)
		TRY(add_companions(entry, binary));
	return pwrite(origin, "\n", 1, length) < 0 ? write_failure(entry->cache) : NULL;
}

static struct error *keep(struct cache *cache, const struct binary *binary,
			  const struct content_hash *hash, const struct debug_search *search)
{
	AUTO(free) char *name = bytes_to_hex(content_hash_bytes(hash));

	if (mkdirat(cache->folder.fd, name, S_IRWXU) && errno != EEXIST)
		return write_failure(cache);
	SCOPED(fd_close)
	int fd = openat(cache->folder.fd, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	struct locked_entry entry = { cache, search, .fd = fd };

	if (fd < 0)
		return errno == ENOENT ? NULL : write_failure(cache);
	struct error *err = fill_entry(&entry, binary, hash);

	if (err && !holds(&entry, CACHE_BINARY))
		cache_folder_remove(&cache->folder, name);
	return err;
}

void cache_keep(struct cache *cache, const struct binary *binary, const struct content_hash *hash,
		const struct debug_search *search)
{
	start(cache);
	if (cache->is_off)
		return;
	SCOPED(sudo_leave) struct sudo_scope scope = sudo_enter();

	if (user_can_read(binary->file->fd))
		note_failure(cache, keep(cache, binary, hash, search));
}
