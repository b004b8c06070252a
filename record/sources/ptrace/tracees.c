#include "record/sources/ptrace/tracees.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "os/procfs.h"

struct scan_context {
	struct tracees *tracees;
	struct traced_process *process;
};

void tracees_observe(struct tracees *tracees, const struct observation *observed)
{
	struct error *err = pipeline_observe(tracees->pipeline, observed);

	if (tracees->failure)
		error_free(err);
	else
		tracees->failure = err;
}

static void pass_on(void *context, const struct observation *observed)
{
	struct scan_context *scan = context;

	if (observed->kind == OBSERVED_MAPPING && strcmp(observed->mapping.path, "[vdso]") == 0)
		scan->process->vdso = observed->mapping.address;
	tracees_observe(scan->tracees, observed);
}

static struct proc_scan proc_scan_for(struct scan_context *scan)
{
	return (struct proc_scan){ pass_on, scan, clock_ns(CLOCK_MONOTONIC),
				   scan->tracees->keeps_arguments };
}

struct observation tracee_observation(const struct tracee *tracee, enum observation_kind kind)
{
	return (struct observation){ .kind = kind,
				     .pid = tracee->process->pid,
				     .tid = tracee->key,
				     .time = clock_ns(CLOCK_MONOTONIC) };
}

char *tracees_read(struct tracees *tracees, const struct tracee *tracee, enum thread_file kind)
{
	return thread_files_read(&tracees->files, tracee->process->pid, tracee->key, kind);
}

static void notice_name(struct tracees *tracees, struct tracee *tracee, bool is_exec)
{
	const char *name = tracees_read(tracees, tracee, THREAD_NAME);
	struct observation observed = tracee_observation(tracee, OBSERVED_NAME);

	if (!is_exec && (!*name || strcmp(name, tracee->name) == 0))
		return;
	snprintf(tracee->name, sizeof(tracee->name), "%s", name);
	observed.name = (struct observed_name){ tracee->name, is_exec };
	tracees_observe(tracees, &observed);
}

void tracees_notice_changes(struct tracees *tracees, struct tracee *tracee)
{
	struct scan_context scan = { tracees, tracee->process };
	struct proc_scan proc_scan = proc_scan_for(&scan);

	notice_name(tracees, tracee, false);
	proc_scan_mappings(&proc_scan, tracee->process->pid, tracee->key,
			   tracees_read(tracees, tracee, THREAD_MAPS), &tracee->process->mappings);
}

struct tracee *tracees_find(struct tracees *tracees, pid_t tid)
{
	uint32_t id = intern_find(&tracees->threads, tid);

	return id != INTERN_NONE && tracees->threads.items[id].process ? &tracees->threads.items[id]
								       : NULL;
}

static struct traced_process *find_process(struct tracees *tracees, pid_t pid)
{
	const struct tracee *main_thread = tracees_find(tracees, pid);

	if (main_thread)
		return main_thread->process;
	vector_each (tracee, &tracees->threads) {
		if (tracee->process && tracee->process->pid == pid)
			return tracee->process;
	}
	return NULL;
}

// A child starts with its parent's known mappings, because the pipeline copies those at a fork.
static struct traced_process *add_process(struct tracees *tracees, pid_t pid,
					  bool was_running_before)
{
	struct traced_process *process = mem_zalloc(sizeof(*process));
	struct scan_context scan = { tracees, process };
	struct proc_scan proc_scan = proc_scan_for(&scan);
	struct procfs_figures figures = { 0 };

	process->pid = pid;
	procfs_read_figures(pid, &figures);

	const struct traced_process *parent =
		was_running_before ? NULL : find_process(tracees, figures.parent);

	if (!parent) {
		proc_scan_process(&proc_scan, pid);
		return process;
	}
	tracees_observe(tracees, &(struct observation){ .kind = OBSERVED_FORK,
							.pid = pid,
							.tid = pid,
							.time = proc_scan.time,
							.fork = { parent->pid, parent->pid } });
	vector_each (line, &parent->mappings.lines)
		vector_push(&process->mappings.lines, *line);
	process->vdso = parent->vdso;
	return process;
}

struct tracee *tracees_add(struct tracees *tracees, pid_t tid, bool was_running_before)
{
	struct process_status status;

	if (!procfs_read_status(tid, &status))
		return NULL;
	struct traced_process *process = find_process(tracees, status.pid);
	bool is_new_thread = process && !was_running_before;

	process = process ?: add_process(tracees, status.pid, was_running_before);
	process->thread_count++;
	tracees->live_count++;

	struct tracee *tracee = intern_item(&tracees->threads, tid);

	*tracee = (struct tracee){ .key = tid,
				   .process = process,
				   .timer = NO_TIMER,
				   .was_running_before = was_running_before };
	if (is_new_thread) {
		struct observation observed = tracee_observation(tracee, OBSERVED_FORK);

		observed.fork = (struct observed_fork){ process->pid, process->pid };
		tracees_observe(tracees, &observed);
	}
	return tracee;
}

static void forget_image(struct traced_process *process)
{
	vector_free(&process->mappings.lines);
	vector_free(&process->timers);
	vector_free(&process->orphans);
	process->vdso = 0;
}

static void release(struct tracees *tracees, struct tracee *tracee)
{
	struct traced_process *process = TAKE(tracee->process);

	thread_files_close(&tracees->files, tracee->key);
	tracees->live_count--;
	if (--process->thread_count)
		return;
	forget_image(process);
	free(process);
}

struct tracee *tracees_on_exec(struct tracees *tracees, pid_t pid, pid_t former_tid)
{
	struct tracee *tracee = tracees_find(tracees, pid) ?: tracees_add(tracees, pid, false);
	struct tracee *caller = tracees_find(tracees, former_tid);

	if (!tracee)
		return NULL;
	struct tracee renewed = { .key = pid, .process = tracee->process, .timer = NO_TIMER };

	// The thread that made the call lives on under the main one's id, with its own CPU clock.
	if (caller) {
		renewed.accounted = caller->accounted;
		renewed.cpu_time = caller->cpu_time;
		renewed.credited = caller->credited;
		renewed.was_running_before = caller->was_running_before;
	}
	if (caller && caller != tracee)
		release(tracees, caller);
	*tracee = renewed;
	thread_files_close(&tracees->files, pid);
	forget_image(tracee->process);
	notice_name(tracees, tracee, true);

	struct scan_context scan = { tracees, tracee->process };
	struct proc_scan proc_scan = proc_scan_for(&scan);

	proc_scan_arguments(&proc_scan, pid);
	tracees_notice_changes(tracees, tracee);
	return tracee;
}

void tracees_remove(struct tracees *tracees, struct tracee *tracee)
{
	struct traced_process *process = tracee->process;
	struct observation observed = tracee_observation(tracee, OBSERVED_EXIT);
	struct observation woken = tracee_observation(tracee, OBSERVED_SWITCH);

	if (tracee->blocked_after_slices)
		tracees_observe(tracees, &woken);
	tracees_observe(tracees, &observed);
	// A timer outlives its thread, and counts against the user's limit until it is deleted.
	vector_each (timer, &process->timers) {
		if (*timer == tracee->timer) {
			vector_push(&process->orphans, *timer);
			*timer = process->timers.items[--process->timers.count];
			break;
		}
	}
	release(tracees, tracee);
}

void tracees_forget_ended(struct tracees *tracees)
{
	struct tracees kept = { 0 };

	if (tracees->threads.count < 2 * tracees->live_count)
		return;
	vector_each (tracee, &tracees->threads) {
		if (tracee->process)
			*intern_item(&kept.threads, tracee->key) = *tracee;
	}
	intern_free(&tracees->threads);
	tracees->threads = kept.threads;
}

void tracees_deinit(struct tracees *tracees)
{
	vector_each (tracee, &tracees->threads) {
		if (tracee->process)
			release(tracees, tracee);
	}
	intern_free(&tracees->threads);
	thread_files_deinit(&tracees->files);
	error_free(tracees->failure);
}
