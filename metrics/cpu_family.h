// metrics/cpu_family.h: the kinds of CPU that metric groups tell apart.
#pragma once

#include "events/pmu.h"

// The name of this machine's family, or NULL if it is none of them.
const char *cpu_family_detect(void);
// The family whose events also hold for this one, unless a group says otherwise; or NULL.
const char *cpu_family_base(const char *family);
// A family such as other_topdown, chosen by the events that the kernel names in sysfs; or NULL.
const char *cpu_family_by_aliases(const pmu_list *pmus);

// The PMU that `cpu/` means in a group file: the only core PMU, or that of the performance cores.
// NULL if there is neither.
const struct pmu *main_core_pmu(const pmu_list *pmus);
bool cpu_cores_are_shared(void); // By several hardware threads.

MUST_USE struct error *cpu_family_check_name(const char *name); // In any letter case.
