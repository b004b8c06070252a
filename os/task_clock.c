#include "os/task_clock.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "os/procfs.h"

#define STOLEN_TIME_STEP (10 * NS_PER_MS) // /proc/stat counts in ticks.

enum {
	TOLERANCE_PERCENT = 2
};

struct task_clock task_clock_open(pid_t command)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.disabled = true,
		.enable_on_exec = true,
		.inherit = true,
		// This needs no privilege, and a clock counts time in the kernel regardless.
		.exclude_kernel = true,
	};

	return (struct task_clock){
		.fd = syscall(SYS_perf_event_open, &attr, command, -1, -1, PERF_FLAG_FD_CLOEXEC),
		.stolen_before = procfs_read_machine_times().stolen,
	};
}

void task_clock_correct(const struct task_clock *clock, struct trace_end *end)
{
	uint64_t total, reaped = end->user_time + end->system_time;

	if (!(end->flags & END_HAS_CPU_TIME) || clock->fd < 0 ||
	    read(clock->fd, &total, sizeof(total)) != sizeof(total))
		return;
	// The counter runs on through interrupts and steal time, which wait4 may leave out.
	uint64_t stolen = procfs_read_machine_times().stolen - clock->stolen_before;

	if (total <= reaped + reaped / 100 * TOLERANCE_PERCENT + stolen + STOLEN_TIME_STEP)
		return;
	end->flags = (end->flags & ~END_HAS_CPU_TIME) | END_HAS_TOTAL_TIME;
	end->total_time = total;
	end->user_time = end->system_time = 0;
}

void task_clock_close(struct task_clock *clock)
{
	fd_close(&clock->fd);
}
