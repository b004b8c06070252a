// report/diff/folded.h: matches functions that one build folded and another did not, or not alike.
#pragma once

#include "profile/view.h"

// Folded code has one cost, so it can be compared only with the sum of all its functions. This
// gives one label to the frames of an object that share a name, directly or through others.
void match_folded_frames(struct view *view);
