// record/sources/perf/decode_sample.h: what the two files that decode records share. Others use
// decode.h.
#pragma once

#include "record/sources/perf/decode.h"

enum {
	WORD = 8
};

static inline size_t words_for(uint64_t flags)
{
	return __builtin_popcountll(flags);
}

static inline uint64_t word_if(struct cursor *cursor, uint64_t is_present)
{
	return is_present ? cursor_le64(cursor) : 0;
}

static inline void read_task(struct cursor *cursor, struct observation *out)
{
	out->pid = cursor_le32(cursor);
	out->tid = cursor_le32(cursor);
}

// The cursor is past the header. It has overrun if the sample is malformed.
void read_sample(struct cursor *cursor, uint16_t misc, const struct perf_event_attr *attr,
		 struct observation *out);
