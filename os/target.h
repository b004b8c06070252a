// os/target.h: what to measure, when that is not a command that hwprof starts.
#pragma once

#include <sys/types.h>

#include "base/bytes.h"
#include "os/cpus.h"

typedef VECTOR(pid_t) task_list;

// All zeros is a launched command.
struct target {
	task_list processes, threads;
	bool all_cpus;
	cpu_list cpus; // With tasks, it only narrows where they are measured.
	const char *cgroup;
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

// Whether the tasks that it starts are measured too. As in perf, not with -t.
static inline bool target_includes_children(const struct target *target)
{
	return target_is_command(target) || target->processes.count;
}

// Whether it is something that already runs. A command then only sets how long to measure.
static inline bool target_is_attached(const struct target *target)
{
	return target_has_tasks(target) || target->cgroup;
}

MUST_USE struct error *tasks_parse(const char *text, task_list *out); // "12,34"
// Refuses options that contradict each other, and tasks or CPUs that do not exist.
MUST_USE struct error *target_check(const struct target *target);
void target_deinit(struct target *target);

// Its options, as NUL-terminated words.
void target_describe(const struct target *target, byte_buffer *out);
MUST_USE struct error *target_open_cgroup(const struct target *target, int *out);

// Each appends the ids of the tasks that exist now.
void tasks_in_folder(const char *path, task_list *out); // /proc, or a process's `task`.
void target_list_threads(const struct target *target, task_list *out);
