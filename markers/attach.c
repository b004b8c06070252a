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

static bool is_board_file(const struct stat *file, const struct address *address)
{
	return S_ISREG(file->st_mode) && file->st_ino == address->inode &&
	       file->st_size >= (off_t)sizeof(struct board);
}

// The number may since have been closed, and given to one of the program's own files.
static struct board *map_board(int fd, const struct address *address)
{
	int seals = fcntl(fd, F_GET_SEALS);
	struct board *board;
	struct stat file;

	if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(fd, &file) ||
	    !is_board_file(&file, address))
		return NULL;
	board = mmap(NULL, file.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (board == MAP_FAILED)
		return NULL;
	if (board->magic == BOARD_MAGIC) {
		if (board->version == BOARD_VERSION && file.st_size == BOARD_SIZE) {
			madvise(board, BOARD_SIZE, MADV_DONTDUMP);
			return board;
		}
		board->refused_by = BOARD_VERSION;
	}
	munmap(board, file.st_size);
	return NULL;
}

// Launchers such as Python's subprocess close the descriptors that they do not know.
static struct board *map_original(const struct address *address)
{
	struct board *board;
	struct stat file;
	char path[64];
	int fd;

	snprintf(path, sizeof(path), "/proc/%llu/fd/%llu", address->pid, address->fd);
	if (stat(path, &file) || !is_board_file(&file, address))
		return NULL;
	fd = open(path, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		return NULL;
	board = map_board(fd, address);
	close(fd);
	return board;
}

struct board *board_attach(void)
{
	struct address address;
	struct board *board;

	// A setuid program must not count for whoever ran it.
	if (!parse_address(secure_getenv(BOARD_VARIABLE), &address))
		return NULL;
	board = map_board(address.fd, &address);
	return board ? board : map_original(&address);
}
