#include "record/sources/perf/dedup.h"

enum {
	// Two events on one thread take turns. If one falls silent, the tid has been reused.
	MAX_REJECTED_IN_A_ROW = 3,
	MAX_STREAMS = 1 << 18,
};

bool dedup_admits(struct dedup *dedup, const struct observation *observed, uint64_t id)
{
	if (dedup->streams.count >= MAX_STREAMS)
		intern_free(&dedup->streams);

	struct sample_stream *stream =
		intern_item(&dedup->streams, { observed->tid, observed->sample.cpu_plus_one,
					       observed->sample.event });

	if (stream->id && stream->id != id && ++stream->rejected_in_a_row <= MAX_REJECTED_IN_A_ROW)
		return false;
	stream->id = id;
	stream->rejected_in_a_row = 0;
	return true;
}

void dedup_deinit(struct dedup *dedup)
{
	intern_free(&dedup->streams);
}
