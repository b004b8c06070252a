// report/diagnostics/warnings.h: tells the user what makes a profile doubtful, and what to do about
// it.
#pragma once

#include "base/diagnostics.h"
#include "profile/view.h"

// What is missing from the files themselves.
void warn_of_damage(const struct profile *profile, const struct diagnostics *diagnostics);
// What the recording lacks, or may mislead about.
void warn_of_problems(const struct profile *profile, const struct diagnostics *diagnostics);
// A part of that, which the recorder also tells as it ends.
void warn_of_losses(const uint64_t losses[LOSS_KIND_LIMIT], uint64_t samples_kept,
		    const struct diagnostics *diagnostics);
// The patterns that matched nothing while the view was built, with near names.
void warn_of_idle_patterns(const struct view *view, const struct filter *filter,
			   const struct diagnostics *diagnostics);
