#include "events/vigil.h"

#include <sys/param.h>

#include "base/clock.h"
#include "events/process.h"

#define CHECK_INTERVAL (50 * NS_PER_MS)
#define CHECK_INTERVAL_OF_COMMAND (500 * NS_PER_MS) // Its end comes with a signal.

void vigil_init(struct vigil *vigil, struct schedule schedule, struct launch *launch)
{
	uint64_t start =
		target_is_command(schedule.target) ? launch->start : clock_ns(CLOCK_MONOTONIC);

	*vigil = (struct vigil){ .schedule = schedule,
				 .launch = launch,
				 .begin_at = start + schedule.delay };
}

static bool any_is_alive(const task_list *tasks, bool are_processes)
{
	vector_each (id, tasks) {
		struct process_figures figures;

		// A process outlives its main thread.
		if (procfs_read_figures(*id, &figures) &&
		    (!figures.is_zombie || (are_processes && figures.thread_count > 1)))
			return true;
	}
	return false;
}

// False unless the target is processes, all of which are still there.
static bool read_cpu_time(const struct target *target, uint64_t *user, uint64_t *system)
{
	*user = *system = 0;
	vector_each (pid, &target->processes) {
		struct process_figures figures;

		if (!procfs_read_figures(*pid, &figures))
			return false;
		*user += figures.user_time;
		*system += figures.system_time;
	}
	return target->processes.count && !target->threads.count;
}

static bool is_over(const struct vigil *vigil, uint64_t now)
{
	const struct schedule *schedule = &vigil->schedule;
	const struct target *target = schedule->target;

	if (schedule->has_command ? !vigil->launch->pid : vigil->launch->was_interrupted)
		return true;
	if (schedule->duration && now >= vigil->begin_at + schedule->duration)
		return true;
	return target_has_tasks(target) && !any_is_alive(&target->processes, true) &&
	       !any_is_alive(&target->threads, false);
}

static void note_end(struct vigil *vigil, uint64_t now)
{
	uint64_t user, system;
	uint64_t machine_time = procfs_read_machine_time();

	vigil->ended_at = now;
	vigil->machine_time = vigil->machine_time && machine_time > vigil->machine_time
				      ? machine_time - vigil->machine_time
				      : 0;
	vigil->was_cut_short = vigil->launch->pid;
	vigil->has_cpu_time &= read_cpu_time(vigil->schedule.target, &user, &system);
	vigil->user_time = user - vigil->user_time;
	vigil->system_time = system - vigil->system_time;
}

enum vigil_change vigil_check(struct vigil *vigil, uint64_t *next_check)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC), duration = vigil->schedule.duration;

	*next_check = now + (target_has_tasks(vigil->schedule.target) ? CHECK_INTERVAL
								      : CHECK_INTERVAL_OF_COMMAND);
	if (!vigil->began_at && now >= vigil->begin_at) {
		vigil->began_at = vigil->begin_at;
		vigil->machine_time = procfs_read_machine_time();
		vigil->has_cpu_time = read_cpu_time(vigil->schedule.target, &vigil->user_time,
						    &vigil->system_time);
		*next_check = now;
		return VIGIL_BEGINS;
	}
	if (is_over(vigil, now)) {
		note_end(vigil, now);
		return VIGIL_ENDS;
	}
	if (!vigil->began_at || duration)
		*next_check = MIN(*next_check, vigil->begin_at + (vigil->began_at ? duration : 0));
	return VIGIL_NO_CHANGE;
}

void vigil_dismiss_command(struct vigil *vigil)
{
	if (vigil->was_cut_short)
		kill(vigil->launch->pid, SIGTERM);
}

struct trace_end vigil_outcome(const struct vigil *vigil, int *status)
{
	const struct schedule *schedule = &vigil->schedule;
	const struct launch_result *result = &vigil->launch->result;
	struct trace_end end = {
		.flags = END_HAS_ELAPSED | (vigil->has_cpu_time ? END_HAS_CPU_TIME : 0),
		.elapsed = vigil->began_at ? vigil->ended_at - vigil->began_at : 0,
		.user_time = vigil->has_cpu_time ? vigil->user_time : 0,
		.system_time = vigil->has_cpu_time ? vigil->system_time : 0,
		.machine_time = vigil->machine_time,
	};

	// How a command takes being told to end is no failure of its own.
	*status = vigil->was_cut_short ? 0 : launch_status(result);
	if (vigil->was_cut_short || !schedule->has_command || target_is_attached(schedule->target))
		return end;
	end.flags |= END_HAS_STATUS;
	end.exit_code = result->exit_code;
	end.signal = result->signal;
	if (target_is_command(schedule->target) && !schedule->delay) {
		end.flags |= END_HAS_CPU_TIME;
		end.user_time = result->user_time;
		end.system_time = result->system_time;
	}
	return end;
}
