#include "os/procfs.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

enum {
	MAX_ARGUMENTS_SIZE = 64 << 10,
	MAX_FIGURES_SIZE = 4096,
	MAX_STATUS_SIZE = 1 << 20
};

// The last number on a line such as "\nNSpid:\t4711\t1".
static uint64_t last_number(const char *status, const char *label, int base, uint64_t otherwise)
{
	const char *line = strstr(status, label);
	const char *tab = line ? memrchr(line, '\t', strcspn(line + 1, "\n") + 1) : NULL;

	return tab ? strtoull(tab, NULL, base) : otherwise;
}

bool procfs_read_status(uint32_t pid, struct process_status *out)
{
	AUTO(free) char *path = mem_printf("/proc/%u/status", pid);
	AUTO(free) char *status = file_read_text(path, MAX_STATUS_SIZE);

	// A zombie has no memory, and no root either.
	if (!strstr(status, "\nVmSize:"))
		return false;
	*out = (struct process_status){
		.owner = last_number(status, "\nUid:", 10, 0),
		.pid = last_number(status, "\nTgid:", 10, pid),
		.own_pid = last_number(status, "\nNSpid:", 10, pid),
		.tracer = last_number(status, "\nTracerPid:", 10, 0),
		// Strict mode has no filter but is stricter than any, so it counts as one.
		.seccomp_filters = last_number(status, "\nSeccomp_filters:", 10, 0)
					   ?: last_number(status, "\nSeccomp:", 10, 0),
		.blocked_signals = last_number(status, "\nSigBlk:", 16, 0),
		.ignored_signals = last_number(status, "\nSigIgn:", 16, 0),
		.caught_signals = last_number(status, "\nSigCgt:", 16, 0),
	};
	sscanf(strstr(status, "\nSigQ:") ?: "", " SigQ: %" SCNu64 "/%" SCNu64, &out->queued_signals,
	       &out->signal_limit);
	return true;
}

size_t procfs_read_memory(uint32_t tid, uint64_t address, void *out, size_t size)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): an address in the other process.
	struct iovec local = { out, size }, remote = { (void *)address, size };
	ssize_t got = process_vm_readv(tid, &local, 1, &remote, 1, 0);

	return MAX(got, 0);
}

void procfs_read_arguments(uint32_t pid, byte_buffer *out)
{
	AUTO(free) char *path = mem_printf("/proc/%u/cmdline", pid);

	error_free(file_read(path, MAX_ARGUMENTS_SIZE, out));
	if (out->count && *vector_last(out))
		vector_push(out, '\0');
}

static bool read_figures(const char *path, struct procfs_figures *out)
{
	AUTO(free) char *text = file_read_text(path, MAX_FIGURES_SIZE);
	uint64_t tick = NS_PER_SECOND / sysconf(_SC_CLK_TCK), times[4], start;
	char state;

	// The command name comes first, in parentheses, and may itself contain any.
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

bool procfs_read_figures(uint32_t pid, struct procfs_figures *out)
{
	AUTO(free) char *path = mem_printf("/proc/%u/stat", pid);

	return read_figures(path, out);
}

bool procfs_read_thread_figures(uint32_t pid, uint32_t tid, struct procfs_figures *out)
{
	AUTO(free) char *path = mem_printf("/proc/%u/task/%u/stat", pid, tid);

	return read_figures(path, out);
}

char *procfs_read_name(uint32_t pid, uint32_t tid)
{
	AUTO(free) char *path = mem_printf("/proc/%u/task/%u/comm", pid, tid);

	return file_read_line(path);
}

struct machine_times procfs_read_machine_times(void)
{
	AUTO(free) char *line = file_read_line("/proc/stat");
	uint64_t user, nice, system, irq, softirq, stolen;

	if (!line || sscanf(line,
			    "cpu %" SCNu64 " %" SCNu64 " %" SCNu64 " %*s %*s %" SCNu64 " %" SCNu64
			    " %" SCNu64,
			    &user, &nice, &system, &irq, &softirq, &stolen) != 6)
		return (struct machine_times){ 0 };
	uint64_t tick = NS_PER_SECOND / sysconf(_SC_CLK_TCK);

	stolen += irq + softirq;
	return (struct machine_times){ (user + nice + system + stolen) * tick, stolen * tick };
}
