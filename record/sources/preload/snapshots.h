// record/sources/preload/snapshots.h: learns a process's mappings from snapshots of its `maps`.
//
// A snapshot is taken after the samples that need it. So what is new in it is reported as if it had
// been mapped just after the snapshot before. Where one file has replaced another in between, a
// sample may be in either, and gets no name.
#pragma once

#include "record/proc_scan.h"
#include "record/queue.h"

struct file_range {
	uint64_t address, size, inode;
};

// All zeros is a process of which nothing is known.
struct snapshots {
	uint64_t time; // Of the latest, or of the start of the program.
	struct known_mappings known;
	VECTOR(struct file_range) files;
};

void snapshots_deinit(struct snapshots *snapshots);

struct snapshot {
	uint32_t pid, tid;
	uint64_t time;
	char *text; // It is cut into lines. If it is empty, all that is known is that time has
		    // passed.
};

// Reports nothing as earlier than `watermark`.
void snapshots_add(struct snapshots *snapshots, struct snapshot snapshot, struct producer *producer,
		   uint64_t watermark);
