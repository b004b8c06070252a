// format/folder.h: the names in the folder of a rotating recording. Each says which period its file
// covers, so that a reader can choose files without opening them:
//
//	0000000042-20260314T092653.589Z-60s.data
//
// The number comes first because the clock may jump back.
#pragma once

#include "base/error.h"
#include "base/vector.h"

struct period {
	uint64_t number; // From 1, and rising across restarts.
	uint64_t start; // Since 1970. A name keeps it to the millisecond.
	uint64_t length; // As planned: the recording may have ended sooner.
};

char *period_name(const struct period *period);
MUST_USE bool period_parse_name(const char *name, struct period *out); // Takes no other spelling.
// Whether a recorder still holds its lock on the file.
bool trace_is_being_written(int fd);
// Whether it may hold anything from that span, whose times are since 1970.
bool period_overlaps(const struct period *period, uint64_t since, uint64_t until);
