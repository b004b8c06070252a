#include "tests/support/perf_pipe.h"

#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "record/sources/import/records.h"

enum {
	UPDATE_OF_NAME = 2,
	FIXED_BASE = 0x400000,
};

FILE *perf_pipe_open(const char *path)
{
	FILE *pipe = fopen(path, "we");

	assert_non_null(pipe);
	fwrite("PERFILE2\x10\0\0\0\0\0\0", 16, 1, pipe);
	return pipe;
}

void perf_pipe_record(FILE *pipe, uint32_t type, uint16_t misc, struct bytes body)
{
	struct perf_event_header header = { type, misc, sizeof(header) + body.size };

	fwrite(&header, sizeof(header), 1, pipe);
	fwrite(body.data, body.size, 1, pipe);
}

static void record_of_two(FILE *pipe, uint32_t type, uint16_t misc, struct bytes first,
			  struct bytes second)
{
	SCOPED(vector_free) byte_buffer body = { 0 };

	buffer_append(&body, first.data, first.size);
	buffer_append(&body, second.data, second.size);
	vector_resize(&body, (body.count + 7) / 8 * 8);
	perf_pipe_record(pipe, type, misc, buffer_bytes(&body));
}

static struct bytes with_its_end(const char *text)
{
	return (struct bytes){ (const uint8_t *)text, strlen(text) + 1 };
}

void perf_pipe_event(FILE *pipe, uint64_t id, const char *name, struct perf_event_attr attr)
{
	attr.size = sizeof(attr);
	attr.sample_type |= PIPE_FIELDS;
	attr.sample_period = 1000;
	record_of_two(pipe, RECORD_ATTR, 0, (struct bytes){ (const uint8_t *)&attr, sizeof(attr) },
		      WORDS(id));
	record_of_two(pipe, RECORD_EVENT_UPDATE, 0, WORDS(UPDATE_OF_NAME, id), with_its_end(name));
}

void perf_pipe_mapping(FILE *pipe, const char *path, uint64_t address, uint64_t size,
		       uint64_t offset, bool is_code)
{
	struct stat status = { 0 };

	stat(path, &status);
	record_of_two(pipe, PERF_RECORD_MMAP2,
		      PERF_RECORD_MISC_USER | (is_code ? 0 : PERF_RECORD_MISC_MMAP_DATA),
		      WORDS(PIPE_TASK(7), address, size, offset,
			    (uint64_t)minor(status.st_dev) << 32 | major(status.st_dev),
			    status.st_ino, 0, 0),
		      with_its_end(path));
}

void perf_pipe_program(FILE *pipe, const char *name)
{
	perf_pipe_mapping(pipe, until_test_ends(realpath(name, NULL)), FIXED_BASE, 0x2000, 0, true);
}

uint64_t address_in(const char *program, const char *symbol)
{
	return strtoull(shell("nm %s | grep ' %s$'", program, symbol).out, NULL, 16);
}
