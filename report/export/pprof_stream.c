#include "report/export/pprof_stream.h"

#include "base/text.h"

void pprof_begin(struct pprof_stream *stream, FILE *out)
{
	*stream = (struct pprof_stream){ 0 };
	protobuf_stream_begin(&stream->protobuf, out);
	protobuf_bytes(&stream->protobuf.pending, PROFILE_STRING, (struct bytes){ 0 });
}

void pprof_end(struct pprof_stream *stream)
{
	protobuf_stream_end(&stream->protobuf);
	strings_free(&stream->strings);
}

// The format demands valid UTF-8, and pprof prints names as they are.
uint32_t pprof_string(struct pprof_stream *stream, const char *text)
{
	AUTO(free) char *printable = text_printable(text);
	uint32_t id = strings_add(&stream->strings, printable);

	if (id > stream->last_string) {
		stream->last_string = id;
		protobuf_bytes(&stream->protobuf.pending, PROFILE_STRING,
			       strings_bytes(&stream->strings, id));
	}
	return id;
}

void pprof_number(struct pprof_stream *stream, unsigned field, uint64_t value)
{
	protobuf_number(&stream->protobuf.pending, field, value);
}

void pprof_message(struct pprof_stream *stream, unsigned field, byte_buffer *message)
{
	protobuf_nest(&stream->protobuf.pending, field, message);
	protobuf_stream_drain(&stream->protobuf);
}

void pprof_value_type(struct pprof_stream *stream, unsigned field, const char *name,
		      const char *unit)
{
	SCOPED(vector_free) byte_buffer message = { 0 };

	protobuf_number(&message, TYPE_NAME, pprof_string(stream, name));
	protobuf_number(&message, TYPE_UNIT, pprof_string(stream, unit));
	pprof_message(stream, field, &message);
}

void pprof_label(struct pprof_stream *stream, const char *key, unsigned field, uint64_t value,
		 byte_buffer *sample)
{
	SCOPED(vector_free) byte_buffer label = { 0 };

	if (!value) // The format cannot tell it from no label.
		return;
	protobuf_number(&label, LABEL_KEY, pprof_string(stream, key));
	protobuf_number(&label, field, value);
	protobuf_nest(sample, SAMPLE_LABEL, &label);
}
