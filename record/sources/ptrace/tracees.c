#include "record/sources/ptrace/tracees.h"

#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>

#include "base/clock.h"
#include "os/procfs.h"

struct scan_context {
	struct tracees *tracees;
	struct traced_process *process;
};

static void observe(void *context, const struct observation *observed)
{
	const struct tracees *tracees = context;

	producer_add(tracees->producer, observed);
}

static void observe_warning(void *tracees, enum note_kind kind, const char *text)
{
	(void)kind;
	observe(tracees, &(struct observation){ .kind = OBSERVED_WARNING,
						.time = clock_ns(CLOCK_MONOTONIC),
						.warning = text });
}

void tracees_init(struct tracees *tracees, struct producer *producer, bool keeps_arguments)
{
	*tracees = (struct tracees){ .producer = producer,
				     .diagnostics = { observe_warning, tracees },
				     .keeps_arguments = keeps_arguments };
}

void tracees_warn(struct tracees *tracees, enum tracer_warning warning, const char *format, ...)
{
	if (tracees->given_warnings & 1U << warning)
		return;
	AUTO(free) char *text = FORMATTED(format);

	tracees->given_warnings |= 1U << warning;
	observe_warning(tracees, NOTE_WARNING, text);
}

static void pass_on(void *context, const struct observation *observed)
{
	struct scan_context *scan = context;

	if (observed->kind == OBSERVED_MAPPING && strcmp(observed->mapping.path, "[vdso]") == 0)
		scan->process->vdso_end = observed->mapping.address + observed->mapping.size;
	observe(scan->tracees, observed);
}

static struct proc_scan proc_scan_for(struct scan_context *scan)
{
	return (struct proc_scan){ pass_on, scan, clock_ns(CLOCK_MONOTONIC),
				   .keeps_arguments = scan->tracees->keeps_arguments };
}

struct observation tracee_observation(const struct tracee *tracee, enum observation_kind kind)
{
	return (struct observation){ .kind = kind,
				     .pid = tracee->process->pid,
				     .tid = tracee->key,
				     .time = clock_ns(CLOCK_MONOTONIC) };
}

const struct blocked_call *tracee_blocked_call(const struct tracee *tracee)
{
	return tracee->was_blocked ? &tracee->polled.call : NULL;
}

void tracee_interrupt(struct tracee *tracee)
{
	tracee->was_interrupted = ptrace(PTRACE_INTERRUPT, tracee->key, 0, 0) == 0;
}

struct program_balance *tracees_balance(struct tracees *tracees, const struct tracee *tracee)
{
	return &intern_item(&tracees->programs, tracee->process->program)->balance;
}

char *tracees_read(struct tracees *tracees, const struct tracee *tracee, enum thread_file kind)
{
	return thread_files_read(&tracees->files, tracee->process->pid, tracee->key, kind);
}

uint64_t tracees_cpu_time(struct tracees *tracees, const struct tracee *tracee)
{
	return strtoull(tracees_read(tracees, tracee, THREAD_SCHEDULE), NULL, 10);
}

uint64_t tracees_slices_since_poll(struct tracees *tracees, const struct tracee *tracee)
{
	return blocked_slices_since(&tracees->files, tracee->process->pid, tracee->key,
				    &tracee->polled);
}

static void notice_name(struct tracees *tracees, struct tracee *tracee, bool is_exec)
{
	const char *name = tracees_read(tracees, tracee, THREAD_NAME);
	struct observation observed = tracee_observation(tracee, OBSERVED_NAME);

	if (!is_exec && (!*name || strcmp(name, tracee->name.text) == 0))
		return;
	tracee->name = (struct task_name){ 0 };
	snprintf(tracee->name.text, sizeof(tracee->name.text), "%s", name);
	if (is_exec || !*tracee->process->program.text)
		tracee->process->program = tracee->name;
	observed.name = (struct observed_name){ tracee->name.text, is_exec };
	observe(tracees, &observed);
}

void tracees_notice_changes(struct tracees *tracees, struct tracee *tracee, char *maps)
{
	struct scan_context scan = { tracees, tracee->process };
	struct proc_scan proc_scan = proc_scan_for(&scan);

	proc_scan_mappings(&proc_scan, tracee->process->pid, tracee->key, maps,
			   &tracee->process->mappings);
	notice_name(tracees, tracee, false);
}

static void notice_changes_of(void *tracees, pid_t tid, char *maps)
{
	tracees_notice_changes(tracees, tracees_find(tracees, tid), maps);
}

static void rescan(struct tracees *tracees, struct tracee *tracee)
{
	tracees_notice_changes(tracees, tracee, tracees_read(tracees, tracee, THREAD_MAPS));
}

void tracees_poll(struct tracees *tracees, struct tracee *tracee, struct stack_reader *wait_stacks)
{
	struct blocked_poller poller = { &tracees->files, wait_stacks, tracees, observe,
					 notice_changes_of };

	blocked_poll(&poller, tracee->process->pid, tracee->key, &tracee->polled);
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
static void inherit(struct tracees *tracees, struct traced_process *process)
{
	struct procfs_figures figures = { 0 };

	procfs_read_figures(process->pid, &figures);
	observe(tracees, &(struct observation){ .kind = OBSERVED_FORK,
						.pid = process->pid,
						.tid = process->pid,
						.time = clock_ns(CLOCK_MONOTONIC),
						.fork = { figures.parent, figures.parent } });

	const struct traced_process *parent = find_process(tracees, figures.parent);

	if (!parent)
		return;
	vector_each (line, &parent->mappings.lines)
		vector_push(&process->mappings.lines, *line);
	process->program = parent->program;
	process->vdso_end = parent->vdso_end;
}

static struct traced_process *add_process(struct tracees *tracees, pid_t pid,
					  enum tracee_origin origin)
{
	struct traced_process *process = mem_zalloc(sizeof(*process));
	struct scan_context scan = { tracees, process };
	struct proc_scan proc_scan = proc_scan_for(&scan);

	process->pid = pid;
	if (origin == ORIGIN_NEW)
		inherit(tracees, process);
	else if (origin == ORIGIN_ATTACHED)
		proc_scan_process(&proc_scan, pid);
	return process;
}

struct tracee *tracees_add(struct tracees *tracees, pid_t tid, enum tracee_origin origin)
{
	struct process_status status;

	if (!procfs_read_status(tid, &status))
		return NULL;
	struct traced_process *process = find_process(tracees, status.pid);
	bool is_new_thread = process && origin == ORIGIN_NEW;

	process = process ?: add_process(tracees, status.pid, origin);
	process->thread_count++;
	tracees->live_count++;

	struct tracee *tracee = intern_item(&tracees->threads, tid);

	*tracee = (struct tracee){ .key = tid,
				   .process = process,
				   .timer = NO_TIMER,
				   .was_running_before = origin != ORIGIN_NEW };
	if (origin == ORIGIN_ATTACHED)
		tracee->account.cpu_time = thread_cpu_time(tid);
	if (is_new_thread) {
		struct observation observed = tracee_observation(tracee, OBSERVED_FORK);

		observed.fork = (struct observed_fork){ process->pid, process->pid };
		observe(tracees, &observed);
	} else if (origin == ORIGIN_NEW) {
		// Under CLONE_PARENT its memory, and so its vDSO, is not a copy of its parent's.
		rescan(tracees, tracee);
	}
	return tracee;
}

static void forget_image(struct traced_process *process)
{
	vector_free(&process->mappings.lines);
	vector_free(&process->timers);
	vector_free(&process->orphans);
	process->vdso_end = process->stub = 0;
}

static void release(struct tracees *tracees, struct tracee *tracee)
{
	struct traced_process *process = TAKE(tracee->process);

	free(TAKE(tracee->unfinished));
	thread_files_close(&tracees->files, tracee->key);
	tracees->live_count--;
	if (--process->thread_count)
		return;
	forget_image(process);
	free(process);
}

static void end_wait(struct tracees *tracees, const struct tracee *tracee)
{
	struct observation woken = tracee_observation(tracee, OBSERVED_SWITCH);

	if (tracee->polled.is_wait_reported)
		observe(tracees, &woken);
}

struct tracee *tracees_on_exec(struct tracees *tracees, pid_t pid, pid_t former_tid)
{
	struct tracee *tracee =
		tracees_find(tracees, pid) ?: tracees_add(tracees, pid, ORIGIN_ADOPTED);
	struct tracee *caller = tracees_find(tracees, former_tid);

	if (!tracee)
		return NULL;
	struct tracee renewed = { .key = pid, .process = tracee->process, .timer = NO_TIMER };

	// The thread that made the call lives on under the main one's id, with its own CPU clock.
	if (caller) {
		renewed.account = caller->account;
		renewed.was_running_before = caller->was_running_before;
	}
	if (caller && caller != tracee)
		release(tracees, caller);
	end_wait(tracees, tracee);
	free(tracee->unfinished);
	*tracee = renewed;
	thread_files_close(&tracees->files, pid);
	forget_image(tracee->process);
	notice_name(tracees, tracee, true);

	struct scan_context scan = { tracees, tracee->process };
	struct proc_scan proc_scan = proc_scan_for(&scan);

	proc_scan_arguments(&proc_scan, pid);
	rescan(tracees, tracee);
	return tracee;
}

void tracees_remove(struct tracees *tracees, struct tracee *tracee)
{
	struct traced_process *process = tracee->process;

	end_wait(tracees, tracee);

	struct observation observed = tracee_observation(tracee, OBSERVED_EXIT);

	observe(tracees, &observed);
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
