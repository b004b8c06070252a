#include "report/export/protobuf.h"

#include <sys/param.h>

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_BYTES = 2,
};

enum {
	BLOCK_SIZE = 1 << 15,
	GZIP_WINDOW_BITS = MAX_WBITS + 16, // How zlib is asked for a gzip header.
	MEMORY_LEVEL = 8, // zlib's default.
};

void protobuf_number(byte_buffer *message, unsigned field, uint64_t value)
{
	buffer_varint(message, field << 3 | WIRE_VARINT);
	buffer_varint(message, value);
}

void protobuf_bytes(byte_buffer *message, unsigned field, struct bytes bytes)
{
	buffer_varint(message, field << 3 | WIRE_BYTES);
	buffer_varint(message, bytes.size);
	buffer_append(message, bytes.data, bytes.size);
}

void protobuf_nest(byte_buffer *message, unsigned field, byte_buffer *inner)
{
	protobuf_bytes(message, field, buffer_bytes(inner));
	inner->count = 0;
}

void protobuf_stream_begin(struct protobuf_stream *stream, FILE *out)
{
	*stream = (struct protobuf_stream){ .out = out };
	if (deflateInit2(&stream->gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
			 MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		mem_exhausted();
}

static void compress_input(struct protobuf_stream *stream, int flush)
{
	uint8_t block[BLOCK_SIZE];

	do {
		stream->gzip.next_out = block;
		stream->gzip.avail_out = sizeof(block);
		deflate(&stream->gzip, flush);
		fwrite(block, 1, sizeof(block) - stream->gzip.avail_out, stream->out);
	} while (!stream->gzip.avail_out);
}

static void compress_pending(struct protobuf_stream *stream)
{
	for (size_t done = 0; done < stream->pending.count; done += BLOCK_SIZE) {
		stream->gzip.next_in = stream->pending.items + done;
		stream->gzip.avail_in = MIN(stream->pending.count - done, BLOCK_SIZE);
		compress_input(stream, Z_NO_FLUSH);
	}
	stream->pending.count = 0;
}

void protobuf_stream_drain(struct protobuf_stream *stream)
{
	if (stream->pending.count >= BLOCK_SIZE)
		compress_pending(stream);
}

void protobuf_stream_end(struct protobuf_stream *stream)
{
	compress_pending(stream);
	compress_input(stream, Z_FINISH);
	deflateEnd(&stream->gzip);
	vector_free(&stream->pending);
}
