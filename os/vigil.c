#include "os/vigil.h"

#include <sys/param.h>

#include "base/clock.h"
#include "os/process.h"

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

struct error *vigil_launch(struct vigil *vigil, struct schedule schedule, struct launch *launch,
			   int *status)
{
	bool is_command = target_is_command(schedule.target);

	// Any other target is measured from now, not from the start of the command that times it.
	if (!is_command)
		vigil_init(vigil, schedule, launch);

	struct error *err = schedule.has_command ? launch_release(launch) : NULL;

	if (err)
		*status = launch_status(&launch->result);
	else if (is_command)
		vigil_init(vigil, schedule, launch);
	return err;
}

static bool any_is_alive(const task_list *tasks, bool are_processes)
{
	vector_each (id, tasks) {
		struct process_figures figures;

		// A process outlives its main thread.
		if (process_read_figures(*id, &figures) &&
		    (!figures.is_zombie || (are_processes && figures.thread_count > 1)))
			return true;
	}
	return false;
}

static struct cpu_usage read_usage(const struct target *target)
{
	struct cpu_usage usage = { .machine = process_read_machine_time() };

	vector_each (pid, &target->processes) {
		struct process_figures figures;

		if (!process_read_figures(*pid, &figures))
			return usage;
		usage.user += figures.user_time;
		usage.system += figures.system_time;
		usage.children += figures.children_time;
	}
	usage.has_processes = target->processes.count && !target->threads.count;
	return usage;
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
	vigil->ended_at = now;
	vigil->at_end = read_usage(vigil->schedule.target);
	vigil->was_cut_short = vigil->launch->pid;
}

enum vigil_change vigil_check(struct vigil *vigil, uint64_t *next_check)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC), duration = vigil->schedule.duration;

	*next_check = now + (target_has_tasks(vigil->schedule.target) ? CHECK_INTERVAL
								      : CHECK_INTERVAL_OF_COMMAND);
	if (!vigil->began_at && now >= vigil->begin_at) {
		vigil->began_at = vigil->begin_at;
		vigil->at_begin = read_usage(vigil->schedule.target);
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
	// It may have ended since, and a pid of 0 would mean our whole process group.
	if (vigil->was_cut_short && vigil->launch->pid)
		kill(vigil->launch->pid, SIGTERM);
}

static struct trace_end times_between(const struct cpu_usage *before, const struct cpu_usage *after)
{
	struct trace_end end = { 0 };

	if (before->machine && after->machine > before->machine)
		end.machine_time = after->machine - before->machine;
	// A child that is waited for brings its whole life's time, of which any part was measured.
	if (before->has_processes && after->has_processes && before->children == after->children) {
		end.flags = END_HAS_CPU_TIME;
		end.user_time = after->user - before->user;
		end.system_time = after->system - before->system;
	}
	return end;
}

struct trace_end vigil_outcome(const struct vigil *vigil, int *status)
{
	const struct schedule *schedule = &vigil->schedule;
	const struct launch_result *result = &vigil->launch->result;
	struct trace_end end = times_between(&vigil->at_begin, &vigil->at_end);

	end.flags |= END_HAS_ELAPSED;
	end.elapsed = vigil->began_at ? vigil->ended_at - vigil->began_at : 0;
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
