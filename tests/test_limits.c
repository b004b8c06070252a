// Input beyond the limits of docs/reference/limits.md, under a cap on memory and CPU time. The
// limits that other programs test are capped there: see the callers of cap_resources.
#include <fcntl.h>
#include <unistd.h>
#include <zstd.h>

#include "base/file.h"
#include "format/column.h"
#include "metrics/formula_set.h"
#include "profile/fields.h"
#include "record/sources/import/description.h"
#include "record/sources/import/records.h"
#include "runtimes/perf_map/files.h"
#include "tests/support/sketch.h"

static char *repeated(const char *text, size_t count)
{
	char *copies = until_test_ends(mem_array(count + 1, strlen(text)));

	for (char *end = copies; count--;)
		end = stpcpy(end, text);
	return copies;
}

static void assert_refused(const char *arguments, const char *message)
{
	struct outcome outcome = try_shell("$HWPROF %s", arguments);

	assert_contains(outcome.err, message);
	assert_in_range(outcome.status, 1, 127); // Not a signal.
}

TEST(a_long_name_is_not_copied_for_each_row)
{
	struct sketch sketch = sketch_begin("hwprof.data");
	struct trace_object object = { OBJECT_FILE, .path = repeated("x", MAX_VALUE_SIZE / 4) };
	struct trace_function nameless = { .object = writer_add(sketch.writer, &object),
					   .size = 1 };

	cap_resources();
	for (; nameless.start < 1200; nameless.start++)
		sketch_samples_at(&sketch, sketch_frame(&sketch, 0, nameless), 1);
	sketch_finish(&sketch);
	assert_contains(shell("$HWPROF report --sort sym,dso | head -c 10000").out, "x+0x");
}

TEST(a_traces_formulas_and_fields_are_bounded)
{
	SCOPED(formula_set_deinit) struct formula_set formulas = { 0 };

	cap_resources();
	SCOPED(fields_free)
	field_list fields = fields_parse(repeated("\tfield:int n;\toffset:0;\tsize:4;\n", 1000));

	assert_int_equal(fields.count, 256);
	assert_error(formula_set_parse(repeated("\n", MAX_FORMULA_TEXT + 1), &formulas),
		     "longer than 65536 bytes");
}

TEST(group_files_and_lists_of_cpus_are_bounded)
{
	cap_resources();
	shell("truncate -s 64G huge.group; seq -f 'let n%%g = 1' %d > many.group",
	      MAX_FORMULA_NAMES);
	assert_refused("stat -M huge.group true", "at most 32768 bytes");
	assert_refused("stat -M many.group true", "at most 256 names");
	assert_refused("stat -C 0-16384 true", "not a list of CPUs");
}

static void add_record(byte_buffer *out, uint32_t type, const void *body, size_t size)
{
	struct perf_event_header header = { .type = type, .size = sizeof(header) + size };

	buffer_append(out, &header, sizeof(header));
	buffer_append(out, body, size);
}

// The start of a pipe from perf. Its samples hold nothing.
static byte_buffer recording_of(size_t events)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_RAW, .size = sizeof(attr) };
	byte_buffer out = { 0 };

	buffer_append(&out, "PERFILE2\20\0\0\0\0\0\0\0", 16);
	while (events--)
		add_record(&out, RECORD_ATTR, &attr, sizeof(attr));
	return out;
}

// A recording of one event, with so many records of zeros in one compressed record.
static void write_packed(uint32_t type, size_t body_size, size_t count)
{
	SCOPED(vector_free) byte_buffer file = recording_of(1);
	SCOPED(vector_free) byte_buffer records = { 0 };
	const void *zeros = until_test_ends(mem_zalloc(body_size));
	uint8_t packed[UINT16_MAX / 2];

	while (count--)
		add_record(&records, type, zeros, body_size);
	size_t size = ZSTD_compress(packed, sizeof(packed), records.items, records.count, 1);

	assert_false(ZSTD_isError(size));
	add_record(&file, RECORD_COMPRESSED, packed, size);
	write_whole("perf.data", buffer_bytes(&file));
}

TEST(perf_data_cannot_unpack_without_end)
{
	cap_resources();
	write_packed(PERF_RECORD_SAMPLE, 0, 100);
	assert_contains(shell("$HWPROF import").err, "100 samples");
	write_packed(PERF_RECORD_SAMPLE, 0, 10000);
	assert_refused("import", "more records than a real recording");
	write_packed(PERF_RECORD_SAMPLE, 65000, 500);
	assert_refused("import", "over 4096 times its size");
}

TEST(perf_data_has_bounded_events_and_names)
{
	SCOPED(vector_free) byte_buffer file = recording_of(MAX_IMPORTED_EVENTS + 1);
	char *config_and_name = repeated("x", 60000);

	cap_resources();
	write_whole("perf.data", buffer_bytes(&file));
	assert_refused("import", "more than 16384 events");

	// One name for them all, to which each adds its number.
	vector_free(&file);
	file = recording_of(MAX_IMPORTED_EVENTS);
	add_record(&file, RECORD_EVENT_TYPE, memset(config_and_name, 0, sizeof(uint64_t)), 60000);
	write_whole("perf.data", buffer_bytes(&file));
	shell("$HWPROF import");
}

TEST(a_section_of_perf_data_is_not_read_beyond_its_limit)
{
	// The sizes of the header and of an event's entry, and where the entries are.
	const uint64_t header[] = { 104, 80, 104, UINT64_C(1) << 30 };

	cap_resources();
	write_whole("header", (struct bytes){ (const uint8_t *)header, sizeof(header) });
	shell("printf PERFILE2 | cat - header > perf.data; truncate -s 2G perf.data");
	assert_refused("import", "its list of events is damaged");
}

static struct jit_file map_from(const char *command)
{
	shell("{ %s; } > map", command);
	struct jit_file file = { .fd = open("map", O_RDONLY | O_CLOEXEC) };

	jit_file_read_map(&file, (struct jit_interval){ 1, 2 });
	return file;
}

TEST(a_jit_map_has_bounded_lines)
{
	cap_resources();
	SCOPED(jit_file_deinit)
	struct jit_file file =
		map_from("printf '0 4000001 huge\\n0 1 %05000d\\n%065536d\\n0 1 f\\n'");

	assert_int_equal(file.history.loads.count, 1);
	assert_int_equal(strlen(file.history.loads.items->name), MAX_JIT_NAME);
	assert_true(file.history.is_full);
}

TEST(a_jit_map_has_bounded_loads)
{
	cap_resources();
	SCOPED(jit_file_deinit) struct jit_file file = map_from("seq -f '%.0f0 1 f' 1100000");

	assert_int_equal(file.history.loads.count, MAX_JIT_LOADS);
	assert_true(file.history.is_full);
}

TEST(a_jit_map_has_bounded_names)
{
	cap_resources();
	SCOPED(jit_file_deinit) struct jit_file file = map_from("seq -f '0 1 %04096g' 17000");

	assert_int_equal(file.history.loads.count, (64 << 20) / MAX_JIT_NAME + 1);
	assert_true(file.history.is_full);
}

TEST(a_jitdump_is_not_read_beyond_its_limit)
{
	// A header, and a record of an unknown type that reaches past the limit.
	const uint32_t words[] = { 0x4a695444, 1, 40, [10] = 99, UINT32_MAX };

	cap_resources();
	write_whole("dump", (struct bytes){ (const uint8_t *)words, sizeof(words) });
	shell("truncate -s 64G dump");
	SCOPED(jit_file_deinit) struct jit_file file = { .fd = open("dump", O_RDONLY | O_CLOEXEC) };

	jit_file_read_dump(&file, (struct jit_interval){ 1, 2 });
	assert_true(file.history.is_full);
	assert_false(file.is_broken);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(a_long_name_is_not_copied_for_each_row),
		IN_SCRATCH(a_traces_formulas_and_fields_are_bounded),
		IN_SCRATCH(group_files_and_lists_of_cpus_are_bounded),
		IN_SCRATCH(perf_data_cannot_unpack_without_end),
		IN_SCRATCH(perf_data_has_bounded_events_and_names),
		IN_SCRATCH(a_section_of_perf_data_is_not_read_beyond_its_limit),
		IN_SCRATCH(a_jit_map_has_bounded_lines),
		IN_SCRATCH(a_jit_map_has_bounded_loads),
		IN_SCRATCH(a_jit_map_has_bounded_names),
		IN_SCRATCH(a_jitdump_is_not_read_beyond_its_limit),
	};

	return RUN_TESTS(tests, argc, argv);
}
