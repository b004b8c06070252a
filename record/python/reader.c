#include "record/python/reader.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "os/procfs.h"
#include "runtimes/python/capture.h"
#include "runtimes/python/remote.h"

void python_reader_deinit(struct python_reader *reader)
{
	python_finder_deinit(&reader->finder);
	free(reader->memo);
	vector_free(&reader->capture);
}

static size_t read_memory(void *tid, uint64_t address, void *out, size_t size)
{
	return procfs_read_memory(*(const pid_t *)tid, address, out, size);
}

// The kernel tells this without stopping the thread, and glibc keeps it in the thread's pthread_t.
static uint64_t robust_list_of(pid_t tid)
{
	uint64_t head = 0;
	size_t size;

	syscall(SYS_get_robust_list, tid, &head, &size);
	return head;
}

struct memory_range python_reader_capture(struct python_reader *reader, pid_t tid, const char *maps,
					  uint64_t thread_pointer)
{
	struct python_target target;
	struct python_remote remote = { &target, { read_memory, &tid }, &reader->capture };

	reader->capture.count = 0;
	if (python_finder_in_maps(&reader->finder, tid, maps, &target)) {
		reader->memo = reader->memo ?: python_memo_create();
		python_remote_capture(&remote, reader->memo, tid,
				      thread_pointer ?: robust_list_of(tid));
	}
	return (struct memory_range){ PYTHON_CAPTURE_ADDRESS, buffer_bytes(&reader->capture) };
}
