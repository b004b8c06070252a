#include "record/pipeline/processes.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "record/pipeline/heap.h"
#include "record/pipeline/runtimes.h"
#include "record/task_probe.h"

void upcoming_clear(struct upcoming *upcoming)
{
	address_space_clear(&upcoming->space);
	free(upcoming->name);
	*upcoming = (struct upcoming){ 0 };
}

static void process_destroy(struct process *process)
{
	if (!process)
		return;
	address_space_clear(&process->space);
	address_space_clear(&process->data);
	upcoming_clear(&process->upcoming);
	process_runtimes_destroy(process->runtimes);
	process_heap_destroy(process->heap);
	vector_free(&process->arguments);
	free(process);
}

void processes_deinit(struct processes *processes)
{
	vector_each (entry, &processes->by_pid)
		process_destroy(entry->process);
	intern_free(&processes->by_pid);
	intern_free(&processes->threads);
}

static void end_process(struct processes *processes, struct process *process, uint64_t time)
{
	if (process->end)
		return;
	process->end = time;
	process->segment = 0;
	processes->on_end(processes->context, process);
}

// Replaces whatever had the pid.
static struct process *start_process(struct processes *processes, uint32_t pid, uint64_t time)
{
	struct process **slot = &intern_item(&processes->by_pid, pid)->process;

	if (*slot)
		end_process(processes, *slot, time);
	process_destroy(*slot);
	*slot = mem_zalloc(sizeof(**slot));
	**slot = (struct process){ .serial = ++processes->serials, .pid = pid, .start = time };
	return *slot;
}

struct process *processes_get(struct processes *processes, uint32_t pid)
{
	struct process *process = intern_item(&processes->by_pid, pid)->process;

	return process ? process : start_process(processes, pid, 0);
}

static struct thread *start_thread(struct processes *processes, struct process *process,
				   uint32_t tid)
{
	struct thread *thread = intern_item(&processes->threads, tid);

	// While attaching, one start may be reported twice.
	process->thread_count += thread->process != process->serial || thread->end;
	*thread = (struct thread){ .key = tid, .process = process->serial, .pid = process->pid };
	if (!tid)
		strcpy(thread->name, "swapper"); // The idle task, which no record names.
	return thread;
}

struct thread *processes_thread(struct processes *processes, uint32_t pid, uint32_t tid)
{
	struct process *process = processes_get(processes, pid);
	struct thread *thread = intern_item(&processes->threads, tid);

	return thread->process == process->serial ? thread : start_thread(processes, process, tid);
}

void processes_fork(struct processes *processes, struct task parent, struct task child,
		    uint64_t time)
{
	struct thread creator = *processes_thread(processes, parent.pid, parent.tid);
	struct process *original = processes_get(processes, parent.pid);

	if (child.pid != parent.pid && child.pid == child.tid) {
		struct process *process = start_process(processes, child.pid, time);

		process->parent = original->serial;
		memcpy(process->name, creator.name, sizeof(process->name));
		buffer_append(&process->arguments, original->arguments.items,
			      original->arguments.count);
		address_space_copy(&original->space, &process->space);
		address_space_copy(&original->data, &process->data);
		process->knows_loss = original->upcoming.time ? 0 : original->knows_loss;
	}
	memcpy(start_thread(processes, processes_get(processes, child.pid), child.tid)->name,
	       creator.name, sizeof(creator.name));
}

void processes_adopt(struct processes *processes, uint32_t parent_pid, uint32_t pid, uint64_t start)
{
	uint32_t known = intern_find(&processes->by_pid, parent_pid);
	uint32_t parent = known == INTERN_NONE ? 0 : processes->by_pid.items[known].process->serial;

	start_process(processes, pid, start)->parent = parent;
}

void processes_exec(struct processes *processes, uint32_t pid, uint64_t time)
{
	const struct process *before = intern_item(&processes->by_pid, pid)->process;
	uint32_t parent = before ? before->serial : 0;
	struct process *process = start_process(processes, pid, time);

	process->parent = parent;
	process->replaced_parent = parent;
	process->is_loading = true;
}

void processes_rename(struct processes *processes, struct task task, const char *name)
{
	struct process *process = processes_get(processes, task.pid);
	struct thread *thread = processes_thread(processes, task.pid, task.tid);

	snprintf(thread->name, sizeof(thread->name), "%s", name);
	thread->segment = 0;
	if (task.pid == task.tid && !process->name[0]) {
		memcpy(process->name, thread->name, sizeof(process->name));
		process->segment = 0;
	}
}

void processes_set_cgroup(struct processes *processes, struct task task, uint64_t cgroup)
{
	struct thread *thread = processes_thread(processes, task.pid, task.tid);

	if (!cgroup || cgroup == thread->cgroup)
		return;
	thread->cgroup = cgroup;
	thread->segment = 0;
}

void processes_exit(struct processes *processes, struct task task, uint64_t time)
{
	struct process *process = processes_get(processes, task.pid);
	struct thread *thread = processes_thread(processes, task.pid, task.tid);

	if (thread->end)
		return;
	thread->end = time;
	// A process ends with its last thread, which need not be its first.
	if (!--process->thread_count)
		end_process(processes, process, time);
}

static void end_missing_thread(struct processes *processes, struct thread *thread)
{
	struct process *process = processes_get(processes, thread->pid);

	thread->end = thread->missing_at;
	if (thread->process == process->serial && !--process->thread_count && !process->end) {
		process->exit_was_lost = true;
		end_process(processes, process, thread->end);
	}
}

void processes_end_missing(struct processes *processes, uint64_t time)
{
	vector_each (entry, &processes->by_pid) {
		if (!entry->process->thread_count && !entry->process->end)
			processes_thread(processes, entry->key, entry->key);
	}
	vector_each (thread, &processes->threads) {
		if (thread->end)
			continue;
		if (!thread->missing_at && task_is_gone(thread->key))
			thread->missing_at = clock_ns(CLOCK_MONOTONIC);
		else if (thread->missing_at && thread->missing_at < time)
			end_missing_thread(processes, thread);
	}
}

void processes_forget_ended(struct processes *processes, uint64_t before)
{
	struct processes kept = { 0 };

	vector_each (entry, &processes->by_pid) {
		if (entry->process->end && entry->process->end < before)
			process_destroy(entry->process);
		else
			*intern_item(&kept.by_pid, entry->key) = *entry;
	}
	vector_each (thread, &processes->threads) {
		if ((!thread->end || thread->end >= before) &&
		    intern_find(&kept.by_pid, thread->pid) != INTERN_NONE)
			*intern_item(&kept.threads, thread->key) = *thread;
	}
	intern_free(&processes->by_pid);
	intern_free(&processes->threads);
	processes->by_pid = kept.by_pid;
	processes->threads = kept.threads;
}
