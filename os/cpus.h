// os/cpus.h: sets of CPUs, as the kernel writes them: "0-3,8".
#pragma once

#include "base/error.h"
#include "base/vector.h"

enum {
	MAX_CPUS = 1 << 14
};

typedef VECTOR(int) cpu_list; // Ascending.

MUST_USE struct error *cpus_parse(const char *text, cpu_list *out);
char *cpus_spell(const cpu_list *cpus);
MUST_USE struct error *cpus_online(cpu_list *out);
void cpus_own(cpu_list *out); // Those that this thread may run on.
bool cpus_allow(const cpu_list *cpus, int cpu); // An empty list allows any.
