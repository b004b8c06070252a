#include "markers/attach.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct address {
	unsigned long long fd, pid, inode;
};

static bool parse_address(const char *text, struct address *out)
{
	return text && sscanf(text, "%9llu,%9llu,%llu", &out->fd, &out->pid, &out->inode) == 3;
}

static bool is_shared_region_file(const struct stat *file, const struct address *address)
{
	return S_ISREG(file->st_mode) && file->st_ino == address->inode &&
	       file->st_size >= (off_t)sizeof(struct shared_region);
}

// The number may since have been closed, and given to one of the program's own files.
static struct shared_region *map_shared_region(int fd, const struct address *address)
{
	int seals = fcntl(fd, F_GET_SEALS);
	struct shared_region *shared_region;
	struct stat file;

	if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(fd, &file) ||
	    !is_shared_region_file(&file, address))
		return NULL;
	shared_region = mmap(NULL, file.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (shared_region == MAP_FAILED)
		return NULL;
	if (shared_region->magic == SHARED_REGION_MAGIC) {
		if (shared_region->version == SHARED_REGION_VERSION &&
		    file.st_size == SHARED_REGION_SIZE) {
			madvise(shared_region, SHARED_REGION_SIZE, MADV_DONTDUMP);
			return shared_region;
		}
		shared_region->refused_by = SHARED_REGION_VERSION;
	}
	munmap(shared_region, file.st_size);
	return NULL;
}

// Launchers such as Python's subprocess close the descriptors that they do not know.
static struct shared_region *map_original(const struct address *address)
{
	struct shared_region *shared_region;
	struct stat file;
	char path[64];
	int fd;

	snprintf(path, sizeof(path), "/proc/%llu/fd/%llu", address->pid, address->fd);
	if (stat(path, &file) || !is_shared_region_file(&file, address))
		return NULL;
	fd = open(path, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		return NULL;
	shared_region = map_shared_region(fd, address);
	close(fd);
	return shared_region;
}

struct shared_region *shared_region_attach(void)
{
	struct address address;
	struct shared_region *shared_region;

	// A setuid program must not count for whoever ran it.
	if (!parse_address(secure_getenv(SHARED_REGION_VARIABLE), &address))
		return NULL;
	shared_region = map_shared_region(address.fd, &address);
	return shared_region ? shared_region : map_original(&address);
}
