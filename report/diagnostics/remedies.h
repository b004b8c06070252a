// report/diagnostics/remedies.h: which remedies would work, given how a profile was recorded and by
// whom. Each is a phrase for a warning to build on.
#pragma once

#include "profile/profile.h"

// Over all of a profile's runs.
struct recording_setup {
	bool is_imported; // Every run is.
	bool used_timers; // As run_used_timers says.
	bool has_waits, is_system_wide, uses_frame_pointers;
	bool has_frequency, has_period; // Some event is sampled by -F, or by -c above 1.
	bool is_rate_highest; // The kernel would not allow twice the frequency.
	uint64_t heap_interval; // 0 unless the heap is sampled.
	uint32_t rights, bpf, stack_copy; // Those of the last run.
};

struct recording_setup recording_setup_of(const struct profile *profile);

static inline bool setup_has_only_heap(const struct recording_setup *setup)
{
	return setup->heap_interval && !setup->has_frequency && !setup->has_period &&
	       !setup->has_waits;
}

// All three follow "record with".
const char *remedy_for_lower_rate(const struct recording_setup *setup);
const char *remedy_for_higher_rate(const struct recording_setup *setup); // Or NULL.
const char *remedy_for_larger_rings(const struct recording_setup *setup);

char *remedy_for_few_samples(const struct recording_setup *setup);
const char *remedy_for_missing_sources(const struct profile *profile,
				       const struct profile_object *object);

// Whether a package installed the file, so that its user cannot be expected to rebuild it.
bool object_is_of_system(const struct profile *profile, const struct profile_object *object);
