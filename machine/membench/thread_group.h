// machine/membench/thread_group.h: runs one function on several CPUs at once, in pinned threads.
#pragma once

#include "base/error.h"
#include "os/cpus.h"

struct thread_group;

// `rank` is the index of the thread's CPU in the list.
typedef void thread_group_work(struct thread_group *group, size_t rank, void *context);

// Either every thread does the work, or none does.
MUST_USE struct error *thread_group_run(const cpu_list *cpus, thread_group_work *work,
					void *context);
MUST_USE struct error *thread_group_run_alone(int cpu, thread_group_work *work, void *context);
// Waits for the other threads. Returns the time at which the last arrived, the same in all.
uint64_t thread_group_barrier(struct thread_group *group);
