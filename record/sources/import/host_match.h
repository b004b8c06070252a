// record/sources/import/host_match.h: decides which of this machine's files a perf recording may
// take names from. A build id settles it; without one, only the very file that was mapped will do.
#pragma once

#include "record/capture_host.h"
#include "record/sources/import/description.h"

struct host_match {
	struct capture_host capture;
	uint64_t recorded_by; // The wall time by which the recording had ended.
	bool is_same_host;
	char *kallsyms;
};

struct host_match_clues {
	uint64_t written_at; // The file's own time.
	uint64_t last_time; // Of any record, on the recording's clock; or 0.
	// May be NULL. It stands in for the host's name in a file that has none.
	const struct observed_mapping *first_mapping;
};

void host_match_init(struct host_match *host_match, struct description *description,
		     const struct host_match_clues *clues);
void host_match_deinit(struct host_match *host_match);

// Gives the mapping its build id, or else an open descriptor, if either is to be had.
void host_match_identify(const struct host_match *host_match, struct description *description,
			 struct observed_mapping *mapping);
