// report/diagnostics/warnings.h: tells the user what makes a profile doubtful, and what to do about
// it.
#pragma once

#include "base/diagnostics.h"
#include "profile/view.h"
#include "report/diagnostics/remedies.h"

// What is missing from the files themselves.
void warn_of_damage(const struct profile *profile, const struct diagnostics *diagnostics);
// What the recording lacks, or may mislead about: the few warnings that matter most, then notes.
void warn_of_problems(const struct profile *profile, const struct diagnostics *diagnostics);
void warn_of_all_problems(const struct profile *profile, const struct diagnostics *diagnostics);
// A part of that: the hot objects that have no debug data.
void warn_of_missing_sources(const struct profile *profile, const struct diagnostics *diagnostics);
// Another, which the recorder tells as it ends.
void warn_of_overload(const struct recording_setup *setup, const uint64_t losses[LOSS_KIND_LIMIT],
		      uint64_t shortened_stacks, uint64_t samples_kept,
		      const struct diagnostics *diagnostics);
// The patterns that matched nothing while the view was built, with near names.
void warn_of_idle_patterns(const struct view *view, const struct filter *filter,
			   const struct diagnostics *diagnostics);
