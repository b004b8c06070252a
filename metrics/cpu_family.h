// metrics/cpu_family.h: the kinds of CPU that metric groups tell apart.
#pragma once

#include "events/pmu.h"

// The name of this machine's family, or NULL if it is none of them.
const char *cpu_family_detect(void);
// The family whose events also hold for this one, unless a group says otherwise; or NULL.
const char *cpu_family_base(const char *family);
// Stands for any CPU with the same top-down or stall events in the kernel; or NULL.
const char *cpu_family_by_aliases(const pmu_list *pmus);

// The PMU that a group's `cpu` means: the only one, or the performance cores'. Or NULL.
const struct pmu *main_core_pmu(const pmu_list *pmus);
bool cpu_cores_are_shared(void); // By several hardware threads.

MUST_USE struct error *cpu_family_check_name(const char *name); // In any letter case.
