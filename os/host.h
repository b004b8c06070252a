// os/host.h: what a trace says about the machine that it was made on.
#pragma once

#include <sys/utsname.h>

#include "format/rows.h"

struct host {
	struct utsname names;
	char cpu_model[128];
	unsigned cpu_count, usable_cpus;
	uint32_t rights; // enum trace_rights_flag
	uint64_t max_frequency;
};

void host_describe(struct host *out);
// The row of a run that starts now, with a fresh id. It borrows from the host.
struct trace_run host_begin_run(const struct host *host);

// How many bytes of rings each of several recorders can lock. The kernel first charges the
// allowance that a user's processes share, and then the process's own limit. Another recorder may
// use up the first, so only a recorder that runs alone can count on both.
uint64_t lockable_share(uint64_t of_user, uint64_t of_process, size_t recorders);
uint64_t host_lockable_memory(size_t cpu_count, size_t recorders); // By this machine's settings.
