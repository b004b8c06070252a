// stat/system/resctrl.h: cache occupancy and memory traffic, from the resctrl file system.
#pragma once

#include "base/diagnostics.h"
#include "stat/system/monitor.h"

// Set the target and the child, and leave the rest zero. Nothing happens until a gauge uses it.
struct resctrl {
	const struct target *target; // NULL to look at the whole machine and change nothing.
	pid_t child; // A command that is held before its exec, or 0.

	name_list groups; // The folders that are read.
	struct error *failure; // Why there are none.
	char *own; // The monitoring group that we made, or NULL.
	int lock; // A lock on that group, which marks it as in use.
	uint64_t step; // The greatest divisor of all occupancies so far.
};

// Like the functions of sensor_setup.h. `file` is a name in a domain's folder under mon_data.
MUST_USE struct error *sensors_from_resctrl(struct monitor *monitor, size_t input, const char *file,
					    struct resctrl *resctrl);

void resctrl_note_steps(struct resctrl *resctrl, const struct monitor *monitor); // After each read.
void resctrl_explain_steps(const struct resctrl *resctrl, const struct diagnostics *diagnostics);
void resctrl_deinit(struct resctrl *resctrl); // Removes our group.
