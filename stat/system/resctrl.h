// stat/system/resctrl.h: cache occupancy and memory traffic, from the resctrl file system.
#pragma once

#include "base/diagnostics.h"
#include "stat/system/monitor.h"

// Set the target and the child, and leave the rest zero. Nothing happens until it is a source.
struct resctrl {
	const struct target *target; // NULL to look at the whole machine and change nothing.
	pid_t child; // A command that is held before its exec, or 0.

	name_list groups; // The folders that are read.
	struct error *failure; // Why there are none.
	char *own; // The monitoring group that we made, or NULL.
	int lock; // On that, which tells it from a stale one.
	uint64_t step; // The greatest divisor of all occupancies so far.
};

// As those in sources.h. `file` is one of a domain's in mon_data.
MUST_USE struct error *source_resctrl(struct monitor *monitor, size_t input, const char *file,
				      struct resctrl *resctrl);

void resctrl_note_steps(struct resctrl *resctrl, const struct monitor *monitor); // After each read.
void resctrl_explain_steps(const struct resctrl *resctrl, const struct diagnostics *diagnostics);
void resctrl_deinit(struct resctrl *resctrl); // Removes our group.
