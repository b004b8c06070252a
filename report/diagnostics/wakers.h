// report/diagnostics/wakers.h: says why the wakers that were asked for are not known.
#pragma once

#include "base/diagnostics.h"
#include "profile/profile.h"

// Needs a query with `keep_waits`.
void warn_of_unknown_wakers(const struct profile *profile, const struct diagnostics *diagnostics);
