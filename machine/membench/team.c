#include "machine/membench/team.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/clock.h"

struct cpu_mask {
	cpu_set_t sets[MAX_CPUS / CPU_SETSIZE];
};

struct team {
	size_t size;
	team_work *work;
	void *context;

	pthread_mutex_t gate; // Held while threads are being made.
	bool is_complete;

	atomic_size_t arrivals;
	_Atomic uint64_t meetings;
	uint64_t meeting_time;
};

struct member {
	struct team *team;
	size_t rank;
	pthread_t thread;
};

// It spins: waking hundreds of sleepers would take a good part of the time being measured.
uint64_t team_meet(struct team *team)
{
	uint64_t meeting = team->meetings;

	if (++team->arrivals == team->size) {
		team->arrivals = 0;
		team->meeting_time = clock_ns(CLOCK_MONOTONIC);
		team->meetings++;
	}
	while (team->meetings == meeting)
		sched_yield();
	return team->meeting_time;
}

static void *run_member(void *argument)
{
	const struct member *member = argument;
	struct team *team = member->team;

	pthread_mutex_lock(&team->gate);
	pthread_mutex_unlock(&team->gate);
	if (team->is_complete)
		team->work(team, member->rank, team->context);
	return NULL;
}

static struct error *start_member(struct member *member, int cpu)
{
	struct cpu_mask mask = { 0 };
	pthread_attr_t attributes;

	CPU_SET_S(cpu, sizeof(mask), mask.sets);
	pthread_attr_init(&attributes);
	int code = pthread_attr_setaffinity_np(&attributes, sizeof(mask), mask.sets);

	if (!code)
		code = pthread_create(&member->thread, &attributes, run_member, member);
	pthread_attr_destroy(&attributes);
	return code ? error_system(code, "cannot start a thread on CPU %d", cpu) : NULL;
}

struct error *team_run(const cpu_list *cpus, team_work *work, void *context)
{
	struct team team = { .size = cpus->count,
			     .work = work,
			     .context = context,
			     .gate = PTHREAD_MUTEX_INITIALIZER };
	AUTO(free) struct member *members = mem_array(cpus->count, sizeof(*members));
	struct error *err = NULL;
	size_t started = 0;

	pthread_mutex_lock(&team.gate);
	for (; started < cpus->count; started++) {
		members[started] = (struct member){ .team = &team, .rank = started };
		err = start_member(&members[started], cpus->items[started]);
		if (err)
			break;
	}
	team.is_complete = !err;
	pthread_mutex_unlock(&team.gate);
	while (started--)
		pthread_join(members[started].thread, NULL);
	return err;
}

struct error *team_run_alone(int cpu, team_work *work, void *context)
{
	return team_run(&(cpu_list){ .items = &cpu, .count = 1 }, work, context);
}

struct error *cpus_usable(cpu_list *out)
{
	struct cpu_mask mask;

	if (sched_getaffinity(0, sizeof(mask), mask.sets))
		return error_system(errno, "cannot learn which CPUs may be used");
	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (CPU_ISSET_S(cpu, sizeof(mask), mask.sets))
			vector_push(out, cpu);
	}
	return NULL;
}
