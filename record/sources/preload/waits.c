#include "record/sources/preload/waits.h"

#include "base/clock.h"

struct visit {
	struct wait_poller *poller;
	struct preloaded_tasks *tasks;
	struct preloaded_process *process;
	struct preloaded_thread *thread;
};

void wait_poller_deinit(struct wait_poller *poller)
{
	for (size_t i = 0; i < THREADS_WITH_OPEN_FILES; i++)
		thread_files_close(&poller->files, poller->files.threads[i].tid);
	vector_free(&poller->files.text);
	stack_reader_deinit(&poller->stacks);
}

static void pass_on(void *context, const struct observation *observed)
{
	const struct visit *visit = context;

	producer_add(visit->tasks->producer, observed);
}

static void notice_changes(void *context, pid_t tid, char *maps)
{
	const struct visit *visit = context;
	struct preloaded_process *process = visit->process;
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	preloaded_offer_snapshot(process,
				 (struct snapshot){ process->pid, tid, now, mem_strdup(maps) });
	preloaded_rename(visit->tasks, process, visit->thread,
			 thread_files_read(&visit->poller->files, process->pid, tid, THREAD_NAME),
			 now);
}

static void poll_thread(struct visit *visit)
{
	struct wait_poller *poller = visit->poller;
	struct preloaded_thread *thread = visit->thread;

	if (!thread->polled.since) // Any open files are of an earlier thread or program.
		thread_files_close(&poller->files, thread->key);
	blocked_poll(&(struct blocked_poller){ &poller->files, &poller->stacks, visit, pass_on,
					       notice_changes },
		     visit->process->pid, thread->key, &thread->polled);
}

static bool may_poll(const struct preloaded_tasks *tasks, struct preloaded_process *process)
{
	if (!process || process->is_leaving)
		return false;
	if (!process->has_region) {
		AUTO(free) char *maps = preloaded_read_maps(tasks, process->pid);

		process->has_region = maps != NULL;
	}
	return process->has_region;
}

void wait_poller_poll(struct wait_poller *poller, struct preloaded_tasks *tasks)
{
	vector_each (entry, &tasks->processes) {
		if (!may_poll(tasks, entry->process))
			continue;
		vector_each (thread, &entry->process->threads) {
			if (thread->is_live)
				poll_thread(
					&(struct visit){ poller, tasks, entry->process, thread });
		}
	}
}
