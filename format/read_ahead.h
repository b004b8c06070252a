// format/read_ahead.h: decodes a trace's next chunks on another thread while one is being used.
#pragma once

#include "format/reader.h"

typedef void chunk_handler(void *context, const struct trace_chunk *chunk);

// Lends each chunk in turn, on the calling thread, until the input ends.
MUST_USE struct error *reader_each_chunk(struct reader *reader, chunk_handler *handle,
					 void *context);
