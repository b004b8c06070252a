// os/target.h: what to measure, when that is not a command that hwprof starts.
#pragma once

#include <linux/perf_event.h>

#include "base/bytes.h"
#include "base/diagnostics.h"
#include "os/cpus.h"
#include "os/process_search.h"

// All zeros is a launched command.
struct target {
	task_list processes, threads;
	bool all_cpus;
	cpu_list cpus; // With tasks, it only narrows where they are measured.
	const char *cgroup;
	bool excludes_children; // Their threads are still measured.
	pid_t own_pid; // Of hwprof's first process, which may be among those children.
};

static inline bool target_has_tasks(const struct target *target)
{
	return target->processes.count || target->threads.count;
}

// Measured per CPU, whatever runs there.
static inline bool target_is_cpus(const struct target *target)
{
	return !target_has_tasks(target) &&
	       (target->all_cpus || target->cpus.count || target->cgroup);
}

static inline bool target_is_command(const struct target *target)
{
	return !target_has_tasks(target) && !target_is_cpus(target);
}

// Makes an event measure the tasks that the target starts too. As in perf, not with -t.
static inline void target_set_inheritance(const struct target *target, struct perf_event_attr *attr)
{
	attr->inherit = target_is_command(target) || target->processes.count;
	attr->inherit_thread = attr->inherit && target->excludes_children;
}

// Whether it is something that already runs. A command then only sets how long to measure.
static inline bool target_is_attached(const struct target *target)
{
	return target_has_tasks(target) || target->cgroup;
}

MUST_USE struct error *tasks_parse(const char *text, task_list *out); // "12,34"
MUST_USE struct error *processes_parse(const char *text, task_list *out); // "12,postgres"
// Refuses options that contradict each other, and tasks or CPUs that do not exist.
MUST_USE struct error *target_check(const struct target *target);
void target_deinit(struct target *target);

// Its options, and the command unless that is only a timer, as NUL-terminated words.
void target_describe(const struct target *target, char *const *command, bool omit_arguments,
		     byte_buffer *out);

// Both fill an empty list with the tasks that exist now, children included, each once. The first
// returns how many children it has left out because this user may not measure them.
size_t target_list_processes(const struct target *target, task_list *out);
void target_list_threads(const struct target *target, task_list *out);
// Warns of those children.
void target_warn_of_refusals(const struct target *target, const struct diagnostics *diagnostics);
