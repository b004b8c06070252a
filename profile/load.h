// profile/load.h: reads a trace into a profile. A sample that rests on anything missing is counted
// as unusable, never guessed at.
#pragma once

#include "base/ranges.h"
#include "format/reader.h"
#include "profile/profile.h"

// Which samples to sum. All zeros takes every one.
struct selection {
	bool by_time;
	uint64_t from, until; // Nanoseconds since the start of the sample's run.
	range_list cpus;
	bool keep_samples; // Also fill profile->samples.
};

// Adds to what the profile holds. Borrows the descriptor; `name` is for messages.
MUST_USE struct error *profile_load(struct profile *profile, int fd, const char *name,
				    const struct selection *selection);

// The same in steps, for a stream that is shown as it comes. Borrows the profile and the selection.
struct loader;
struct loader *loader_create(struct profile *profile, const char *name,
			     const struct selection *selection);
void loader_destroy(struct loader *loader);
DEFINE_AUTO(struct loader *, loader_destroy);

void loader_add_chunk(struct loader *loader, const struct trace_chunk *chunk);
// For a caller that sums the samples itself. False unless this one is usable and selected.
bool loader_identify(const struct loader *loader, const struct trace_sample *row,
		     struct sample_key *out);
void loader_settle(struct loader *loader); // Needed between adding and using the profile.
