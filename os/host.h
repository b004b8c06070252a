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
