// report/export/pack.h: rewrites a trace for another machine, with the lines and inlined frames
// that it would otherwise need the binaries for.
#pragma once

#include "profile/profile.h"

// Copies the trace at `in` to `out`, and adds the sources that `profile`, which was loaded from the
// same trace, holds. Borrows both descriptors.
MUST_USE struct error *pack_trace(const struct profile *profile, bool with_arguments, int in,
				  int out);
