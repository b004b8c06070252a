// os/lockable.h: how much memory the kernel lets this process lock for perf's rings.
#pragma once

#include <stddef.h>
#include <stdint.h>

uint64_t lockable_by_process(void); // Its own limit, or UINT64_MAX if none applies.

// How many bytes of rings each of several recorders can lock. The kernel first charges the
// allowance that a user's processes share, and then the process's own limit. Another recorder may
// use up the first, so only a recorder that runs alone can count on both.
uint64_t lockable_share(uint64_t of_user, uint64_t of_process, size_t recorders);
uint64_t host_lockable_memory(size_t cpu_count, size_t recorders); // By this machine's settings.
