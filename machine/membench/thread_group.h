// machine/membench/thread_group.h: runs one function on several CPUs at once, a pinned thread on
// each.
#pragma once

#include "base/error.h"
#include "os/cpus.h"

struct thread_group;

// `rank` is the CPU's place in the list.
typedef void thread_group_work(struct thread_group *thread_group, size_t rank, void *context);

// Either every thread does the work, or none does.
MUST_USE struct error *thread_group_run(const cpu_list *cpus, thread_group_work *work,
					void *context);
MUST_USE struct error *thread_group_run_alone(int cpu, thread_group_work *work, void *context);
// Waits for the others, and gives them all the same time: when the last one came.
uint64_t thread_group_barrier(struct thread_group *thread_group);

// The CPUs that this process may use.
MUST_USE struct error *cpus_usable(cpu_list *out);
