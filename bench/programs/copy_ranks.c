// Usage: copy_ranks TRACE COUNT FOLDER. Writes that many copies of a trace, each as another rank.
#include <err.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "format/reader.h"
#include "format/schema.h"
#include "format/writer.h"

static void check(const struct error *err)
{
	if (err)
		errx(1, "%s", err->message);
}

static void copy_as_rank(int in, int out, uint32_t rank)
{
	AUTO(writer_destroy) struct writer *writer = writer_create(out);
	AUTO(reader_close) struct reader *reader = NULL;
	const struct trace_chunk *chunk;

	check(reader_open(in, &reader));
	while (check(reader_next(reader, &chunk)), chunk) {
		size_t size = schema_of(chunk->table)->row_size;

		if (chunk->starts_segment)
			writer_start_segment(writer);
		if (chunk->table == TRACE_RUNS) {
			struct trace_run run = chunk->runs[0];

			run.flags |= RUN_HAS_RANK;
			run.rank = rank;
			writer_add(writer, &run);
			continue;
		}
		for (size_t i = 0; i < chunk->count; i++)
			writer_add_row(writer, chunk->table, (const char *)chunk->rows + i * size);
	}
	check(writer_flush(writer));
}

int main(int argc, char **argv)
{
	if (argc != 4)
		errx(2, "usage: copy_ranks TRACE COUNT FOLDER");
	for (uint32_t rank = 0; rank < strtoul(argv[2], NULL, 10); rank++) {
		AUTO(free) char *path = mem_printf("%s/hwprof.%u.data", argv[3], rank);
		SCOPED(fd_close) int in = open(argv[1], O_RDONLY);
		SCOPED(fd_close) int out = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);

		if (in < 0 || out < 0)
			err(1, "%s", in < 0 ? argv[1] : path);
		copy_as_rank(in, out, rank);
	}
	return 0;
}
