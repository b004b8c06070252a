#include "machine/membench/thread_group.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/clock.h"

struct thread_group {
	size_t size;
	thread_group_work *work;
	void *context;

	pthread_mutex_t gate; // Held while threads are being made.
	bool is_complete;

	atomic_size_t arrivals;
	_Atomic uint64_t generation;
	uint64_t release_time;
};

struct member {
	struct thread_group *group;
	size_t rank;
	pthread_t thread;
};

// It spins: waking hundreds of sleepers would take a good part of the time being measured.
uint64_t thread_group_barrier(struct thread_group *group)
{
	uint64_t generation = group->generation;

	if (++group->arrivals == group->size) {
		group->arrivals = 0;
		group->release_time = clock_ns(CLOCK_MONOTONIC);
		group->generation++;
	}
	while (group->generation == generation)
		sched_yield();
	return group->release_time;
}

static void *run_member(void *argument)
{
	const struct member *member = argument;
	struct thread_group *group = member->group;

	pthread_mutex_lock(&group->gate);
	pthread_mutex_unlock(&group->gate);
	if (group->is_complete)
		group->work(group, member->rank, group->context);
	return NULL;
}

static struct error *start_member(struct member *member, int cpu)
{
	cpu_set_t mask[MAX_CPUS / CPU_SETSIZE] = { 0 };
	pthread_attr_t attributes;

	CPU_SET_S(cpu, sizeof(mask), mask);
	pthread_attr_init(&attributes);
	int code = pthread_attr_setaffinity_np(&attributes, sizeof(mask), mask);

	if (!code)
		code = pthread_create(&member->thread, &attributes, run_member, member);
	pthread_attr_destroy(&attributes);
	return code ? error_system(code, "cannot start a thread on CPU %d", cpu) : NULL;
}

struct error *thread_group_run(const cpu_list *cpus, thread_group_work *work, void *context)
{
	struct thread_group group = { .size = cpus->count,
				      .work = work,
				      .context = context,
				      .gate = PTHREAD_MUTEX_INITIALIZER };
	AUTO(free) struct member *members = mem_array(cpus->count, sizeof(*members));
	struct error *err = NULL;
	size_t started = 0;

	pthread_mutex_lock(&group.gate);
	for (; started < cpus->count; started++) {
		members[started] = (struct member){ .group = &group, .rank = started };
		err = start_member(&members[started], cpus->items[started]);
		if (err)
			break;
	}
	group.is_complete = !err;
	pthread_mutex_unlock(&group.gate);
	while (started--)
		pthread_join(members[started].thread, NULL);
	return err;
}

struct error *thread_group_run_alone(int cpu, thread_group_work *work, void *context)
{
	return thread_group_run(&(cpu_list){ .items = &cpu, .count = 1 }, work, context);
}
