// resample COUNT <TRACE >TRACE: stands in for a long recording of a steady program. It keeps all of
// a short one's code and stacks, and draws COUNT samples at random from its samples.
#include <err.h>
#include <stdlib.h>
#include <unistd.h>

#include "format/reader.h"
#include "format/schema.h"
#include "format/writer.h"

enum {
	SAMPLES_PER_FLUSH = 64000 // A second of 64 CPUs at the default rate.
};

typedef VECTOR(struct trace_sample) sample_list;

static struct error *copy_definitions(struct writer *writer, sample_list *samples)
{
	AUTO(reader_close) struct reader *reader = NULL;
	const struct trace_chunk *chunk;

	TRY(reader_open(STDIN_FILENO, &reader));
	for (;;) {
		TRY(reader_next(reader, &chunk));
		if (!chunk)
			return NULL;
		if (chunk->starts_segment && samples->count)
			return error_new("the trace must be a single segment");

		const char *row = chunk->rows;

		for (uint32_t i = 0; i < chunk->count;
		     i++, row += schema_of(chunk->table)->row_size) {
			if (chunk->table == TRACE_SAMPLES)
				vector_push(samples, chunk->samples[i]);
			else
				writer_add_row(writer, chunk->table, row);
		}
	}
}

static struct error *resample(uint64_t count)
{
	AUTO(writer_destroy) struct writer *writer = writer_create(STDOUT_FILENO);
	SCOPED(vector_free) sample_list samples = { 0 };

	TRY(copy_definitions(writer, &samples));
	if (!samples.count)
		return error_new("the trace has no samples");
	for (uint64_t i = 0; i < count; i++) {
		struct trace_sample sample = samples.items[random() % samples.count];

		sample.time = samples.items[0].time + i * sample.period;
		sample.fields = (struct bytes){ 0 };
		writer_add(writer, &sample);
		if (i % SAMPLES_PER_FLUSH == 0)
			TRY(writer_flush(writer));
	}
	return writer_flush(writer);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: resample COUNT <TRACE >TRACE");

	struct error *failure = resample(strtoull(argv[1], NULL, 10));

	if (failure)
		errx(1, "%s", failure->message);
	return 0;
}
