// events/host.h: what a trace says about the machine that it was made on.
#pragma once

#include <sys/utsname.h>

struct host {
	struct utsname names;
	char cpu_model[128];
	unsigned cpu_count;
};

void host_describe(struct host *out);
