// report/export/protobuf.h: writes one Protocol Buffers message through gzip, a field at a time.
#pragma once

#include <stdio.h>
#include <zlib.h>

#include "base/bytes.h"

// These append a field to a nested message.
void protobuf_number(byte_buffer *message, unsigned field, uint64_t value);
void protobuf_bytes(byte_buffer *message, unsigned field, struct bytes bytes);
void protobuf_nest(byte_buffer *message, unsigned field, byte_buffer *inner); // Empties `inner`.

struct protobuf_stream {
	byte_buffer pending; // Fields of the outermost message go here.
	z_stream gzip;
	FILE *out;
};

// A failure to write shows in ferror(out).
void protobuf_stream_begin(struct protobuf_stream *stream, FILE *out);
void protobuf_stream_drain(struct protobuf_stream *stream); // Keeps `pending` small.
void protobuf_stream_end(struct protobuf_stream *stream);
