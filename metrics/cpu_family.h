// metrics/cpu_family.h: the kinds of CPU that metric groups tell apart.
#pragma once

#include "base/error.h"

// The name of this machine's family, or NULL if it is none of them.
const char *cpu_family_detect(void);
bool cpu_cores_are_shared(void); // By several hardware threads.

MUST_USE struct error *cpu_family_check_name(const char *name); // In any letter case.
