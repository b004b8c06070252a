// record/sources/import/provenance.h: decides which of this machine's files a perf recording may
// take names from. A build id settles it; without one, only the very file that was mapped will do.
#pragma once

#include "record/origin.h"
#include "record/sources/import/description.h"

struct provenance {
	struct origin_of_run origin;
	uint64_t recorded_by; // The wall time by which the recording had ended.
	bool is_same_host;
	char *kallsyms;
};

struct provenance_clues {
	uint64_t written_at; // The file's own time.
	uint64_t last_time; // Of any record, on the recording's clock; or 0.
	// May be NULL. It stands in for the host's name in a file that has none.
	const struct observed_mapping *first_mapping;
};

void provenance_init(struct provenance *provenance, struct description *description,
		     const struct provenance_clues *clues);
void provenance_deinit(struct provenance *provenance);

// Gives the mapping its build id, or else an open descriptor, if either is to be had.
void provenance_identify(const struct provenance *provenance, struct description *description,
			 struct observed_mapping *mapping);
