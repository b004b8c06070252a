// events/open.h: perf_event_open, and what its refusals mean.
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include "base/error.h"

// Returns -1 with errno set. `group` is the leader's descriptor, or -1.
int event_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int group);
int event_open_in_cgroup(const struct perf_event_attr *attr, int cgroup, int cpu, int group);
// Open the event and close it again: on this thread, or for a whole CPU. They return 0 or an errno.
int event_probe(const struct perf_event_attr *attr);
int event_probe_on_cpu(const struct perf_event_attr *attr, int cpu);

// Whether the errno means a lack of permission, and not a fault in the event.
bool event_is_denied(int code);
// Names the real cause of a refusal, and the narrowest remedy. `task` is as for event_open.
MUST_USE struct error *event_refusal(int code, const char *name, const struct perf_event_attr *attr,
				     pid_t task);

// A value under /proc/sys/kernel, such as "perf_event_paranoid".
long kernel_setting(const char *name, long otherwise);
