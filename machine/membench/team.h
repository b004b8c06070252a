// machine/membench/team.h: runs one function on several CPUs at once, a pinned thread on each.
#pragma once

#include "base/error.h"
#include "os/cpus.h"

struct team;

// `rank` is the CPU's place in the list.
typedef void team_work(struct team *team, size_t rank, void *context);

// Either every thread does the work, or none does.
MUST_USE struct error *team_run(const cpu_list *cpus, team_work *work, void *context);
MUST_USE struct error *team_run_alone(int cpu, team_work *work, void *context);
// Waits for the others, and gives them all the same time: when the last one came.
uint64_t team_meet(struct team *team);

// The CPUs that this process may use.
MUST_USE struct error *cpus_usable(cpu_list *out);
