#include "record/sources/preload/tasks.h"

#include "record/proc_maps.h"
#include "record/task_probe.h"

struct task_name task_name_of(const char *text)
{
	struct task_name name = { 0 };

	memcpy(name.text, text, strnlen(text, sizeof(name.text) - 1));
	return name;
}

static void process_destroy(struct preloaded_process *process)
{
	if (!process)
		return;
	intern_free(&process->threads);
	snapshots_deinit(&process->snapshots);
	free(process->pending.text);
	free(process);
}

void preloaded_tasks_deinit(struct preloaded_tasks *tasks)
{
	vector_each (entry, &tasks->processes)
		process_destroy(entry->process);
	intern_free(&tasks->processes);
}

char *preloaded_read_maps(const struct preloaded_tasks *tasks, uint32_t tid)
{
	AUTO(free) char *maps = proc_maps_read(tid);
	struct observed_mapping mapping;

	for (const char *name = maps; (name = strstr(name, " /SYSV")); name++) {
		const char *line_break = memrchr(maps, '\n', name - maps);

		if (proc_maps_parse(line_break ? line_break + 1 : maps, &mapping) &&
		    mapping.inode == tasks->segment)
			return TAKE(maps);
	}
	return NULL;
}

struct preloaded_process *preloaded_find(struct preloaded_tasks *tasks, uint32_t pid)
{
	uint32_t id = intern_find(&tasks->processes, pid);

	return id == INTERN_NONE ? NULL : tasks->processes.items[id].process;
}

static void end_wait(struct preloaded_tasks *tasks, uint32_t pid, struct preloaded_thread *thread,
		     uint64_t time)
{
	if (thread->polled.is_wait_reported)
		producer_add(tasks->producer, &(struct observation){ OBSERVED_SWITCH, pid,
								     thread->key, .time = time });
	thread->polled.is_wait_reported = false;
}

void preloaded_forget(struct preloaded_tasks *tasks, uint32_t pid, uint64_t time)
{
	struct preloaded_process *process = TAKE(intern_item(&tasks->processes, pid)->process);

	if (!process)
		return;
	vector_each (thread, &process->threads)
		end_wait(tasks, pid, thread, time);
	process_destroy(process);
}

struct preloaded_process *preloaded_start(struct preloaded_tasks *tasks, uint32_t pid,
					  uint64_t time)
{
	struct preloaded_process *process = mem_zalloc(sizeof(*process));

	preloaded_forget(tasks, pid, time);
	*process = (struct preloaded_process){ .pid = pid, .snapshots.time = time };
	return intern_item(&tasks->processes, pid)->process = process;
}

struct preloaded_thread *preloaded_thread(struct preloaded_process *process, uint32_t tid)
{
	struct preloaded_thread *thread = intern_item(&process->threads, tid);

	if (!thread->is_live)
		*thread = (struct preloaded_thread){ .key = tid, .is_live = true };
	return thread;
}

void preloaded_rename(struct preloaded_tasks *tasks, const struct preloaded_process *process,
		      struct preloaded_thread *thread, const char *name, uint64_t time)
{
	if (!*name || strcmp(name, thread->name.text) == 0)
		return;
	thread->name = task_name_of(name);
	producer_add(tasks->producer,
		     &(struct observation){ OBSERVED_NAME, process->pid, thread->key, time,
					    .name.text = name });
}

void preloaded_offer_snapshot(struct preloaded_process *process, struct snapshot snapshot)
{
	free(process->pending.text);
	process->pending = snapshot;
	process->needs_snapshot_of = 0;
}

void preloaded_end_thread(struct preloaded_tasks *tasks, const struct preloaded_process *process,
			  struct preloaded_thread *thread, uint64_t time)
{
	end_wait(tasks, process->pid, thread, time);
	producer_add(tasks->producer, &(struct observation){ OBSERVED_EXIT, process->pid,
							     thread->key, .time = time });
	thread->is_live = false;
}

void preloaded_end(struct preloaded_tasks *tasks, struct preloaded_process *process, uint64_t time)
{
	vector_each (thread, &process->threads) {
		if (thread->is_live)
			preloaded_end_thread(tasks, process, thread, time);
	}
	preloaded_forget(tasks, process->pid, time);
}

static void forget_ended_threads(struct preloaded_process *process)
{
	typeof(process->threads) kept = { 0 };

	vector_each (thread, &process->threads) {
		if (thread->is_live)
			*intern_item(&kept, thread->key) = *thread;
	}
	intern_free(&process->threads);
	process->threads = kept;
}

void preloaded_sweep(struct preloaded_tasks *tasks, uint64_t time)
{
	typeof(tasks->processes) kept = { 0 };

	vector_each (entry, &tasks->processes) {
		// Its last messages may still be on their way, so it has until the next sweep.
		if (entry->process && entry->process->is_gone)
			preloaded_end(tasks, entry->process, time);
		if (!entry->process)
			continue;
		entry->process->is_gone = task_is_gone(entry->key);
		forget_ended_threads(entry->process);
		*intern_item(&kept, entry->key) = *entry;
	}
	intern_free(&tasks->processes);
	tasks->processes = kept;
}
