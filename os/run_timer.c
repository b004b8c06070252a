#include "os/run_timer.h"

#include <errno.h>
#include <sys/param.h>

#include "base/clock.h"
#include "os/procfs.h"

#define CHECK_INTERVAL (50 * NS_PER_MS)
#define CHECK_INTERVAL_OF_COMMAND (500 * NS_PER_MS) // SIGCHLD announces its end.

void run_timer_init(struct run_timer *timer, struct schedule schedule, struct launch *launch)
{
	uint64_t start =
		target_is_command(schedule.target) ? launch->start : clock_ns(CLOCK_MONOTONIC);

	*timer = (struct run_timer){ .schedule = schedule,
				     .launch = launch,
				     .begin_at = start + schedule.delay };
}

static bool any_is_alive(const task_list *tasks, bool are_processes)
{
	vector_each (id, tasks) {
		struct procfs_figures figures;

		// /proc may be unreadable for lack of a descriptor, or hidden from this user.
		if (!procfs_read_figures(*id, &figures)) {
			if (kill(*id, 0) == 0 || errno == EPERM)
				return true;
		} else if (!figures.is_zombie || (are_processes && figures.thread_count > 1)) {
			return true; // A process outlives its main thread.
		}
	}
	return false;
}

// `first` is the reading from when measuring began, or NULL if this is that one.
static struct cpu_usage read_usage(const struct target *target, const struct cpu_usage *first)
{
	struct cpu_usage usage = { .machine = procfs_read_machine_times().busy };
	SCOPED(vector_free) task_list processes = { 0 };

	target_list_processes(target, &processes);
	vector_each (pid, &processes) {
		struct procfs_figures figures;

		if (!procfs_read_figures(*pid, &figures))
			return usage;
		usage.latest_start = MAX(usage.latest_start, figures.start);
		// Two readings of one start differ a little, but by far less than a tick.
		usage.first_count += !first || figures.start <= first->latest_start + NS_PER_MS;
		usage.user += figures.user_time;
		usage.system += figures.system_time;
		usage.children += figures.children_time;
	}
	usage.has_processes = target->processes.count && !target->threads.count;
	return usage;
}

bool run_timer_is_told_to_end(const struct run_timer *timer)
{
	const struct launch *launch = timer->launch;

	return timer->schedule.has_command ? !launch->pid : launch->was_interrupted;
}

static bool is_over(const struct run_timer *timer, uint64_t now)
{
	const struct schedule *schedule = &timer->schedule;
	const struct target *target = schedule->target;

	if (run_timer_is_told_to_end(timer))
		return true;
	if (schedule->duration && now >= timer->begin_at + schedule->duration)
		return true;
	return target_has_tasks(target) && !any_is_alive(&target->processes, true) &&
	       !any_is_alive(&target->threads, false);
}

static void note_end(struct run_timer *timer, uint64_t now)
{
	timer->ended_at = now;
	timer->at_end = read_usage(timer->schedule.target, &timer->at_begin);
	timer->was_cut_short = timer->launch->pid;
}

enum run_timer_change run_timer_check(struct run_timer *timer, uint64_t *next_check)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC), duration = timer->schedule.duration;

	*next_check = now + (target_has_tasks(timer->schedule.target) ? CHECK_INTERVAL
								      : CHECK_INTERVAL_OF_COMMAND);
	if (!timer->began_at && now >= timer->begin_at) {
		timer->began_at = timer->begin_at;
		timer->at_begin = read_usage(timer->schedule.target, NULL);
		*next_check = now;
		return RUN_TIMER_BEGINS;
	}
	if (is_over(timer, now)) {
		note_end(timer, now);
		return RUN_TIMER_ENDS;
	}
	if (!timer->began_at || duration)
		*next_check = MIN(*next_check, timer->begin_at + (timer->began_at ? duration : 0));
	return RUN_TIMER_NO_CHANGE;
}

uint64_t run_timer_next_interval(const struct run_timer *timer, uint64_t interval, uint64_t after)
{
	uint64_t origin = timer->began_at;

	if (!interval || !origin)
		return NO_DEADLINE;
	return origin + ((MAX(after, origin) - origin) / interval + 1) * interval;
}

void run_timer_dismiss_command(struct run_timer *timer)
{
	// It may have ended since, and a pid of 0 would mean our whole process group.
	if (timer->was_cut_short && timer->launch->pid)
		kill(timer->launch->pid, SIGTERM);
}

static struct trace_end times_between(const struct cpu_usage *before, const struct cpu_usage *after)
{
	struct trace_end end = { 0 };

	if (before->machine && after->machine > before->machine)
		end.machine_time = after->machine - before->machine;
	// Reaping a child adds its whole lifetime, and it is not known how much of that fell within
	// the run. So no CPU time is given if the children's time has changed, or one has gone.
	if (before->has_processes && after->has_processes && before->children == after->children &&
	    before->first_count == after->first_count) {
		end.flags = END_HAS_CPU_TIME;
		end.user_time = after->user - before->user;
		end.system_time = after->system - before->system;
	}
	return end;
}

struct trace_end run_timer_outcome(const struct run_timer *timer, int *status)
{
	const struct schedule *schedule = &timer->schedule;
	const struct launch_result *result = &timer->launch->result;
	struct trace_end end = times_between(&timer->at_begin, &timer->at_end);

	end.flags |= END_HAS_ELAPSED;
	end.elapsed = timer->began_at ? timer->ended_at - timer->began_at : 0;
	// A command that we terminated has not failed.
	*status = timer->was_cut_short ? 0 : launch_status(result);
	if (timer->was_cut_short || !schedule->has_command || target_is_attached(schedule->target))
		return end;
	end.flags |= END_HAS_STATUS;
	end.exit_code = result->exit_code;
	end.signal = result->signal;
	// The command's times include its children's.
	if (target_is_command(schedule->target) && !schedule->delay &&
	    !schedule->target->excludes_children) {
		end.flags |= END_HAS_CPU_TIME;
		end.user_time = result->user_time;
		end.system_time = result->system_time;
	}
	return end;
}
