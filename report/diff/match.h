// report/diff/match.h: gives what is the same on both sides the same name, so that it shares a row.
#pragma once

#include "profile/view.h"
#include "report/diff/run_sets.h"

// Before the view is built: an object that was renamed, or has a new version in its name, takes its
// later name on both sides, as do the threads that are called after it.
void match_objects(struct profile *profile, const struct run_sets *run_sets,
		   const struct diagnostics *diagnostics);

// Afterwards: drops from the frames of a changed object what holds for only one build of it, which
// is offsets and ordinals.
void match_frames(struct view *view);
