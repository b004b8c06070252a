// record/import/provenance.h: decides which of this machine's files a perf recording may take names
// from. A build id settles it; without one, only the very file that was mapped will do.
#pragma once

#include <sys/stat.h>

#include "record/import/description.h"
#include "record/origin.h"

struct provenance {
	struct origin_of_run origin;
	struct timespec recorded_by; // When the file was last written.
	bool is_same_host;
	char *kallsyms;
};

// `first_mapping` may be NULL. It stands in for the host's name in a file that has none.
void provenance_init(struct provenance *provenance, struct description *description,
		     const struct stat *file, const struct observed_mapping *first_mapping);
void provenance_deinit(struct provenance *provenance);

// Gives the mapping its build id, or else an open descriptor, if either is to be had.
void provenance_identify(const struct provenance *provenance, struct description *description,
			 struct observed_mapping *mapping);
