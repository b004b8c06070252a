// profile/sources.h: the lines and inlined functions at a profile's locations. They come with a
// packed trace, or else from the debug data of the builds that were recorded.
#pragma once

#include "profile/profile.h"
#include "symbolize/build_files.h"

// Borrows from the profile.
struct build profile_build_of(const struct profile *profile, const struct profile_object *object);

// Looks up every location that has no source yet.
void sources_resolve(struct profile *profile, const struct build_search *search, bool with_lines);

// Depth 0 is the real function. NULL past the innermost level, or if nothing is known.
const struct profile_source *source_at(const struct profile *profile, uint32_t location,
				       uint32_t depth);
uint32_t source_depth(const struct profile *profile, uint32_t location); // The number of levels.

// Whether the stacks stay in proportion to the trace once their inlined frames are added.
bool sources_fit_stacks(const struct profile *profile);
