// os/process.h: whether a task lives, what it is called, and the time that it has used.
#pragma once

#include "base/guard.h"

struct process_figures {
	bool is_zombie;
	uint32_t parent, thread_count;
	uint64_t start; // On CLOCK_MONOTONIC, to the kernel's tick.
	uint64_t user_time, system_time;
	uint64_t children_time; // Of those that it has waited for.
};

bool process_read_figures(uint32_t pid, struct process_figures *out); // False if it is gone.
bool process_read_thread_figures(uint32_t pid, uint32_t tid, struct process_figures *out);
char *process_read_name(uint32_t pid, uint32_t tid); // NULL if it is gone.

// What all CPUs have spent on anything but idling, to the kernel's tick; or 0.
uint64_t process_read_machine_time(void);
