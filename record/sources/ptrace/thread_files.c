#include "record/sources/ptrace/thread_files.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"

enum {
	READ_STEP = 64 << 10
};

static const char *const file_names[THREAD_FILE_KINDS] = { "comm", "maps", "schedstat", "syscall" };

static void reuse_slot(struct open_thread *thread, pid_t successor)
{
	for (size_t kind = 0; kind < THREAD_FILE_KINDS; kind++) {
		if (thread->tid)
			fd_close(&thread->fds[kind]);
		thread->fds[kind] = -1;
	}
	thread->tid = successor;
}

static int descriptor_of(struct thread_files *files, pid_t pid, pid_t tid, enum thread_file kind)
{
	struct open_thread *thread = &files->threads[tid % THREADS_WITH_OPEN_FILES];

	if (thread->tid != tid)
		reuse_slot(thread, tid);
	if (thread->fds[kind] < 0) {
		AUTO(free)
		char *path = mem_printf("/proc/%d/task/%d/%s", pid, tid, file_names[kind]);

		thread->fds[kind] = open(path, O_RDONLY | O_CLOEXEC);
	}
	return thread->fds[kind];
}

char *thread_files_read(struct thread_files *files, pid_t pid, pid_t tid, enum thread_file kind)
{
	int fd = descriptor_of(files, pid, tid, kind);
	byte_buffer *text = &files->text;
	ssize_t got;

	text->count = 0;
	do {
		vector_reserve(text, text->count + READ_STEP);
		got = pread(fd, text->items + text->count, READ_STEP, text->count);
		text->count += got > 0 ? got : 0;
	} while (got > 0 && kind == THREAD_MAPS); // The others are one line.
	text->count -= text->count && text->items[text->count - 1] == '\n';
	vector_push(text, '\0');
	return (char *)text->items;
}

void thread_files_close(struct thread_files *files, pid_t tid)
{
	struct open_thread *thread = &files->threads[tid % THREADS_WITH_OPEN_FILES];

	if (thread->tid == tid)
		reuse_slot(thread, 0);
}

uint64_t thread_cpu_time(pid_t tid)
{
	AUTO(free) char *path = mem_printf("/proc/%d/schedstat", tid);

	return file_read_number(path, 0);
}
