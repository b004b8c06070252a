// record/sources/import/host_match.h: decides which of this machine's files may name the code in a
// perf recording. A file must have the recorded build id or, where none was recorded, be the very
// file that was mapped, unchanged since.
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
	uint64_t written_at; // The perf.data file's modification time.
	uint64_t last_time; // Of any record, on the recording's clock; or 0.
	// May be NULL. If the recording names no host, finding this file here shows that it is
	// ours.
	const struct observed_mapping *first_mapping;
	struct bytes kernel_build_id; // From the kernel's mapping, if that has it.
};

void host_match_init(struct host_match *match, struct perf_description *description,
		     const struct host_match_clues *clues);
void host_match_deinit(struct host_match *match);

// Sets the mapping's build id if the recording has one, or else its descriptor if the file is here.
void host_match_identify(const struct host_match *match, struct perf_description *description,
			 struct observed_mapping *mapping);
