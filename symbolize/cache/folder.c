#include "symbolize/cache/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/parse.h"
#include "base/sudo.h"

#define DEFAULT_LIMIT (UINT64_C(2) << 30)
#define OPEN_FOLDER (O_RDONLY | O_DIRECTORY | O_CLOEXEC)

static void listing_close(DIR *listing)
{
	if (listing)
		closedir(listing);
}

DEFINE_AUTO(DIR *, listing_close);

static DIR *listing_open(int parent, const char *name)
{
	int fd = openat(parent, name, OPEN_FOLDER | O_NOFOLLOW);

	return fd < 0 ? NULL : fdopendir(fd);
}

static struct error *read_limit(uint64_t *out)
{
	const char *text = getenv("HWPROF_CACHE_SIZE");

	*out = DEFAULT_LIMIT;
	if (text && *text && !parse_size(text, out))
		return error_new(
			"HWPROF_CACHE_SIZE is '%s'; set it to a size such as 500M, or to 0", text);
	return NULL;
}

static char *parent_path(void)
{
	const char *chosen = getenv("XDG_CACHE_HOME");

	if (chosen && *chosen == '/')
		return mem_strdup(chosen);
	AUTO(free) char *home = sudo_user_home();

	return home ? mem_printf("%s/.cache", home) : NULL;
}

static void make_folders(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, S_IRWXU);
		*slash = '/';
	}
}

static struct error *open_private(struct cache_folder *folder, bool create)
{
	struct stat status;

	if (create)
		make_folders(folder->path);
	if (create && mkdir(folder->path, S_IRWXU) && errno != EEXIST)
		return error_system(errno, "cannot create %s", folder->path);

	SCOPED(fd_close) int fd = open(folder->path, OPEN_FOLDER);

	if (fd < 0 && errno == ENOENT && !create)
		return NULL;
	if (fd < 0 || fstat(fd, &status))
		return error_system(errno, "cannot open %s", folder->path);
	if (status.st_uid != sudo_user_id())
		return error_new("%s belongs to another user", folder->path);
	if (status.st_mode & (S_IRWXG | S_IRWXO) && fchmod(fd, S_IRWXU))
		return error_system(errno, "cannot make %s private", folder->path);
	folder->fd = fd_take(&fd);
	return NULL;
}

struct error *cache_folder_open(struct cache_folder *folder, bool create)
{
	SCOPED(sudo_leave) struct sudo_scope scope = sudo_enter();
	AUTO(free) char *parent = parent_path();

	*folder = (struct cache_folder){ .fd = -1 };
	TRY(read_limit(&folder->limit));
	if (!parent)
		return error_new("there is no home folder for the cache; set XDG_CACHE_HOME");
	folder->path = mem_printf("%s/hwprof", parent);
	return error_advise(open_private(folder, create && folder->limit),
			    "set XDG_CACHE_HOME to a folder of your own");
}

void cache_folder_close(struct cache_folder *folder)
{
	fd_close(&folder->fd);
	free(TAKE(folder->path));
}

static bool describe_entry(int parent, const char *name, struct cache_entry *out)
{
	size_t length = sizeof(out->name) - 1;
	bool is_hash = strspn(name, "0123456789abcdef") == length && !name[length];
	AUTO(listing_close) DIR *listing = is_hash ? listing_open(parent, name) : NULL;
	struct stat status;

	if (!listing)
		return false;
	*out = (struct cache_entry){ 0 };
	memcpy(out->name, name, length);
	for (const struct dirent *file; (file = readdir(listing));) {
		if (*file->d_name == '.' ||
		    fstatat(dirfd(listing), file->d_name, &status, AT_SYMLINK_NOFOLLOW))
			continue;
		out->size += status.st_size;
		if (strcmp(file->d_name, CACHE_ORIGIN) == 0)
			out->last_used = timespec_ns(status.st_mtim);
	}
	return true;
}

static int newest_first(const void *left, const void *right)
{
	const struct cache_entry *a = left, *b = right;

	return COMPARE(b->last_used, a->last_used) ?: strcmp(a->name, b->name);
}

void cache_folder_list(const struct cache_folder *folder, cache_entry_list *out)
{
	SCOPED(sudo_leave) struct sudo_scope scope = sudo_enter();
	AUTO(listing_close) DIR *listing = listing_open(folder->fd, ".");
	struct cache_entry entry;

	for (const struct dirent *file; listing && (file = readdir(listing));) {
		if (describe_entry(folder->fd, file->d_name, &entry))
			vector_push(out, entry);
	}
	vector_sort(out, newest_first);
}

char *cache_folder_origin(const struct cache_folder *folder, const struct cache_entry *entry)
{
	SCOPED(sudo_leave) struct sudo_scope scope = sudo_enter();
	AUTO(free) char *path = mem_printf("%s/%s/" CACHE_ORIGIN, folder->path, entry->name);

	return file_read_line(path) ?: mem_strdup("");
}

int cache_entry_lock(int entry_fd)
{
	SCOPED(fd_close)
	int fd = openat(entry_fd, CACHE_ORIGIN, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC,
			S_IRUSR | S_IWUSR);

	return fd < 0 || flock(fd, LOCK_EX | LOCK_NB) ? -1 : fd_take(&fd);
}

int cache_entry_open_partial(int entry_fd)
{
	return openat(entry_fd, CACHE_PARTIAL, O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC,
		      S_IRUSR | S_IWUSR);
}

bool cache_folder_remove(const struct cache_folder *folder, const char *name)
{
	AUTO(listing_close) DIR *listing = listing_open(folder->fd, name);

	if (!listing)
		return errno == ENOENT;
	SCOPED(fd_close) int lock = cache_entry_lock(dirfd(listing));

	if (lock < 0)
		return errno == ENOENT;
	for (const struct dirent *file; (file = readdir(listing));) {
		if (strcmp(file->d_name, CACHE_ORIGIN) != 0)
			unlinkat(dirfd(listing), file->d_name, 0);
	}
	unlinkat(dirfd(listing), CACHE_ORIGIN, 0); // Last, as the lock goes with it.
	fd_close(&lock); // NFS keeps a file for as long as it is open.
	return unlinkat(folder->fd, name, AT_REMOVEDIR) == 0;
}

static uint64_t total_size(const cache_entry_list *entries)
{
	uint64_t total = 0;

	vector_each (entry, entries)
		total += entry->size;
	return total;
}

uint64_t cache_folder_size(const struct cache_folder *folder)
{
	SCOPED(vector_free) cache_entry_list entries = { 0 };

	cache_folder_list(folder, &entries);
	return total_size(&entries);
}

uint64_t cache_folder_trim(const struct cache_folder *folder, uint64_t size)
{
	SCOPED(sudo_leave) struct sudo_scope scope = sudo_enter();
	SCOPED(vector_free) cache_entry_list entries = { 0 };

	cache_folder_list(folder, &entries);

	uint64_t total = total_size(&entries);

	for (size_t i = entries.count; i-- && (total > size || !size);) {
		if (cache_folder_remove(folder, entries.items[i].name))
			total -= entries.items[i].size;
	}
	return total;
}

char *cache_entry_find(struct bytes content_hash)
{
	if (content_hash.size != sizeof(struct content_hash))
		return NULL;
	SCOPED(sudo_leave) struct sudo_scope scope = sudo_enter();
	SCOPED(cache_folder_close) struct cache_folder folder;
	AUTO(error_free) struct error *err = cache_folder_open(&folder, false);
	AUTO(free) char *name = bytes_to_hex(content_hash);
	AUTO(free) char *origin = mem_printf("%s/" CACHE_ORIGIN, name);

	if (err || !folder.limit)
		return NULL;
	if (utimensat(folder.fd, origin, NULL, AT_SYMLINK_NOFOLLOW) && errno != EROFS)
		return NULL;
	return mem_printf("%s/%s", folder.path, name);
}
