#include "os/process.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

enum {
	MAX_FIGURES_SIZE = 4096
};

static bool read_figures(const char *path, struct process_figures *out)
{
	AUTO(free) char *text = file_read_text(path, MAX_FIGURES_SIZE);
	uint64_t tick = NS_PER_SECOND / sysconf(_SC_CLK_TCK), times[4], start;
	char state;

	// The name before the figures may hold anything.
	const char *figures = strrchr(text, ')');

	if (!figures ||
	    sscanf(figures,
		   ") %c %" SCNu32 " %*s %*s %*s %*s %*s %*s %*s %*s %*s %" SCNu64 " %" SCNu64
		   " %" SCNu64 " %" SCNu64 " %*s %*s %" SCNu32 " %*s %" SCNu64,
		   &state, &out->parent, &times[0], &times[1], &times[2], &times[3],
		   &out->thread_count, &start) != 8)
		return false;
	uint64_t suspended = clock_offset(CLOCK_MONOTONIC, CLOCK_BOOTTIME);

	out->is_zombie = state == 'Z' || state == 'X';
	out->start = start * tick - MIN(start * tick, suspended);
	out->user_time = times[0] * tick;
	out->system_time = times[1] * tick;
	out->children_time = (times[2] + times[3]) * tick;
	return true;
}

bool process_read_figures(uint32_t pid, struct process_figures *out)
{
	AUTO(free) char *path = mem_printf("/proc/%u/stat", pid);

	return read_figures(path, out);
}

bool process_read_thread_figures(uint32_t pid, uint32_t tid, struct process_figures *out)
{
	AUTO(free) char *path = mem_printf("/proc/%u/task/%u/stat", pid, tid);

	return read_figures(path, out);
}

char *process_read_name(uint32_t pid, uint32_t tid)
{
	AUTO(free) char *path = mem_printf("/proc/%u/task/%u/comm", pid, tid);

	return file_read_line(path);
}

uint64_t process_read_machine_time(void)
{
	AUTO(free) char *line = file_read_line("/proc/stat");
	uint64_t user, nice, system, irq, softirq, stolen;

	if (!line || sscanf(line,
			    "cpu %" SCNu64 " %" SCNu64 " %" SCNu64 " %*s %*s %" SCNu64 " %" SCNu64
			    " %" SCNu64,
			    &user, &nice, &system, &irq, &softirq, &stolen) != 6)
		return 0;
	return (user + nice + system + irq + softirq + stolen) *
	       (NS_PER_SECOND / sysconf(_SC_CLK_TCK));
}
