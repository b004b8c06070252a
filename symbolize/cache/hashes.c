#include "symbolize/cache/hashes.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/clock.h"
#include "symbolize/file_version.h"

// File times are coarse, so a file younger than this could change again and keep its ctime.
#define SETTLING_TIME (2 * NS_PER_SECOND)

enum {
	SLOT_COUNT = 4096
};

// Each file maps to one slot, and overwrites what is there. There is no lock: the checksum detects
// a slot that two processes wrote at once.
struct slot {
	struct file_version version;
	struct content_hash hash;
	uint64_t checksum;
};

int cache_hashes_open(int folder_fd)
{
	return openat(folder_fd, "hashes", O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC,
		      S_IRUSR | S_IWUSR);
}

static uint64_t checksum_of(const struct slot *slot)
{
	return XXH3_64bits(slot, offsetof(struct slot, checksum));
}

// Read-only images such as squashfs may give all files one time, in whole seconds, and the next
// image that is mounted gets the same device and inode numbers.
static bool identifies_content(const struct file_version *version, int fd, uint64_t now)
{
	struct statvfs system;

	return version->changed + SETTLING_TIME < now &&
	       (version->changed % NS_PER_SECOND ||
		(!fstatvfs(fd, &system) && !(system.f_flag & ST_RDONLY)));
}

bool cache_hashes_get(int table_fd, int fd, struct content_hash *out)
{
	uint64_t now = clock_ns(CLOCK_REALTIME);
	struct file_version version = file_version_of(fd);
	struct slot slot;
	off_t at = XXH3_64bits(&version, sizeof(version)) % SLOT_COUNT * sizeof(slot);

	if (pread(table_fd, &slot, sizeof(slot), at) == sizeof(slot) &&
	    slot.checksum == checksum_of(&slot) &&
	    memcmp(&slot.version, &version, sizeof(version)) == 0) {
		*out = slot.hash;
		return true;
	}
	if (!content_hash_of(fd, out))
		return false;
	slot = (struct slot){ .version = version, .hash = *out };
	slot.checksum = checksum_of(&slot);
	if (identifies_content(&version, fd, now))
		(void)!pwrite(table_fd, &slot, sizeof(slot), at); // A failure only costs time.
	return true;
}
