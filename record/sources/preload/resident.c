#include "record/sources/preload/resident.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "os/procfs.h"
#include "record/task_probe.h"

void resident_deinit(struct resident_poller *poller)
{
	vector_each (process, &poller->processes)
		resident_forget(poller, process->key);
	intern_free(&poller->processes);
	vector_free(&poller->ended);
}

void resident_watch(struct resident_poller *poller, uint32_t pid)
{
	struct resident_process *process = intern_item(&poller->processes, pid);

	if (process->is_watched)
		return;
	AUTO(free) char *path = mem_printf("/proc/%u/statm", pid);

	process->fd = open(path, O_RDONLY | O_CLOEXEC);
	process->is_watched = true;
}

void resident_forget(struct resident_poller *poller, uint32_t pid)
{
	uint32_t id = intern_find(&poller->processes, pid);
	struct resident_process *process = id == INTERN_NONE ? NULL : &poller->processes.items[id];

	if (!process || !process->is_watched)
		return;
	fd_close(&process->fd);
	process->is_watched = false;
}

static uint64_t read_size(const struct resident_process *process)
{
	char text[128] = "";

	if (pread(process->fd, text, sizeof(text) - 1, 0) <= 0)
		return 0;
	return strtoull(strchrnul(text, ' '), NULL, 10) * getpagesize();
}

// One whose first thread has ended shows no memory either.
static bool has_ended(uint32_t pid)
{
	struct procfs_figures figures;

	return task_is_gone(pid) || (procfs_read_figures(pid, &figures) && figures.is_zombie &&
				     figures.thread_count <= 1);
}

static void drop_unwatched(struct resident_poller *poller)
{
	typeof(poller->processes) kept = { 0 };

	vector_each (process, &poller->processes) {
		if (process->is_watched)
			*intern_item(&kept, process->key) = *process;
	}
	intern_free(&poller->processes);
	poller->processes = kept;
}

void resident_poll(struct resident_poller *poller)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC), total = 0;
	size_t watched = 0;

	poller->ended.count = 0;
	vector_each (process, &poller->processes) {
		uint64_t size = process->is_watched ? read_size(process) : 0;

		if (process->is_watched && !size && has_ended(process->key)) {
			vector_push(&poller->ended, process->key);
			resident_forget(poller, process->key);
		}
		total += size;
		watched += process->is_watched;
	}
	if (watched < poller->processes.count / 2)
		drop_unwatched(poller);
	if (total != poller->size)
		producer_add(poller->producer,
			     &(struct observation){ OBSERVED_RESIDENT_SIZE, .time = now,
						    .resident_size = total });
	poller->size = total;
}
