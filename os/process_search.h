// os/process_search.h: finds running processes: by name, and the descendants of some.
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/vector.h"

typedef VECTOR(pid_t) task_list;

// Appends the ids of the tasks that exist now, in /proc or in a process's `task`.
void tasks_in_folder(const char *path, task_list *out);

// The one process that runs a program of this name. Its descendants of that name do not count, so
// a server is found by its first process.
MUST_USE struct error *process_find_named(const char *name, pid_t *out);

// Appends the descendants of the processes in the list, parents first. It skips this process,
// `own`, and the descendants of both. Returns how many others it left out, as this user may not
// examine them.
size_t processes_add_descendants(task_list *processes, pid_t own);
