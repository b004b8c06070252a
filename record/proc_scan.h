// record/proc_scan.h: describes, from /proc, processes that were running before the recording
// began.
#pragma once

#include "os/target.h"
#include "record/observation.h"

struct proc_scan {
	void (*observe)(void *context, const struct observation *observed);
	void *context;
	uint64_t time; // Of every observation.
	bool keeps_arguments;
	bool with_data; // Also the mappings that are not executable.
};

// Every process on the machine, unless the target has tasks.
void proc_scan_target(const struct proc_scan *scan, const struct target *target);
void proc_scan_process(const struct proc_scan *scan, uint32_t pid);
void proc_scan_arguments(const struct proc_scan *scan, uint32_t pid);

struct known_line {
	uint64_t address, hash;
};

// What an earlier scan of a process has reported. All zeros is nothing.
struct known_mappings {
	VECTOR(struct known_line) lines;
};

// The new executable mappings in the text of a thread's `maps`, which it cuts into lines.
void proc_scan_mappings(const struct proc_scan *scan, uint32_t pid, uint32_t tid, char *maps,
			struct known_mappings *known);
