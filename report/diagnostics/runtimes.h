// report/diagnostics/runtimes.h: notices an interpreter or JIT that is hot but has published no
// names.
#pragma once

#include "base/diagnostics.h"
#include "profile/profile.h"

void warn_of_silent_runtimes(const struct profile *profile, const struct diagnostics *diagnostics);
