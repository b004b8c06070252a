#include "os/output_tail.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/file.h"

enum {
	PIPE_CAPACITY = 64 << 10
};

struct error *output_tail_open(struct output_tail *tail, int *writing)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return error_system(errno, "cannot make a pipe for the command's output");
	fcntl(ends[0], F_SETFL, O_NONBLOCK);
	tail->fd = ends[0];
	tail->kept.count = 0;
	*writing = ends[1];
	return NULL;
}

void output_tail_enter(const struct output_tail *tail, int writing)
{
	close(tail->fd);
	dup2(writing, STDERR_FILENO);
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
}

void output_tail_read(struct output_tail *tail)
{
	byte_buffer *kept = &tail->kept;
	char block[PIPE_CAPACITY];
	ssize_t size = read(tail->fd, block, sizeof(block));

	if (!size)
		fd_close(&tail->fd);
	for (ssize_t i = MAX(size - OUTPUT_TAIL_SIZE, 0); i < size; i++)
		vector_push(kept, block[i] ?: ' ');
	if (kept->count > OUTPUT_TAIL_SIZE) {
		memmove(kept->items, kept->items + kept->count - OUTPUT_TAIL_SIZE,
			OUTPUT_TAIL_SIZE);
		kept->count = OUTPUT_TAIL_SIZE;
	}
}

void output_tail_deinit(struct output_tail *tail)
{
	fd_close(&tail->fd);
	vector_free(&tail->kept);
}
