// A tracepoint's fields, from formats and records both sound and hostile.
#include "base/text.h"
#include "profile/fields.h"
#include "tests/support/sketch.h"

static const char format[] =
	"name: example\nID: 7\nformat:\n"
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
	"\tfield:s8 tiny;\toffset:2;\tsize:1;\tsigned:1;\n"
	"\tfield:u8 byte;\toffset:2;\tsize:1;\tsigned:0;\n"
	"\tfield:short half;\toffset:2;\tsize:2;\tsigned:1;\n"
	"\tfield:unsigned int word;\toffset:2;\tsize:4;\tsigned:0;\n"
	"\tfield:long wide;\toffset:2;\tsize:8;\tsigned:1;\n"
	"\tfield:const char * pointer;\toffset:2;\tsize:8;\tsigned:0;\n"
	"\tfield:short pair[2];\toffset:2;\tsize:4;\tsigned:1;\n"
	"\tfield:u8 address[2];\toffset:2;\tsize:2;\tsigned:0;\n"
	"\tfield:char comm[4];\toffset:10;\tsize:4;\tsigned:1;\n"
	"\tfield:__data_loc char[] path;\toffset:14;\tsize:4;\tsigned:1;\n"
	"\tfield:__rel_loc char[] near;\toffset:18;\tsize:4;\tsigned:1;\n"
	"\tfield:char rest[];\toffset:26;\tsize:0;\tsigned:1;\n"
	"\tfield:int beyond;\toffset:28;\tsize:4;\tsigned:1;\n\n"
	"print fmt: \"tiny=%d\", REC->tiny\n";

static const uint8_t record[] = "\x07\0"
				"\xfe\xff\xff\xff\xff\xff\xff\xff"
				"full"
				"\x16\0\x04\0"
				"\x04\0\x03\0"
				"a\nb\0"
				"hi";

#define RECORD_TEXT                                                                    \
	"tiny=-2 byte=254 half=-2 word=4294967294 wide=-2 pointer=0xfffffffffffffffe " \
	"pair=[-2,-1] address=<feff> comm=full path=a\\x0ab near=hi rest=hi beyond=?"

static char *text_of(const char *format_text, struct bytes bytes)
{
	SCOPED(fields_free) field_list fields = fields_parse(format_text);
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	fields_print(&fields, bytes, out);
	fclose(out);
	return text;
}

TEST(each_kind_of_field_is_read)
{
	assert_string_equal(
		until_test_ends(text_of(format, (struct bytes){ record, sizeof(record) })),
		RECORD_TEXT);
}

TEST(damage_gives_only_printable_text)
{
	static const char likely[] = "0123456789[];* \n\033";
	uint64_t seed = 1;

	for (int trial = 0; trial < 5000; trial++) {
		size_t size = random_next(&seed) % sizeof(record) + 1;
		AUTO(free) char *damaged = mem_strdup(format);
		AUTO(free) uint8_t *bytes = memcpy(mem_array(size, 1), record, size);

		for (int i = 0; i < 8; i++)
			damaged[random_next(&seed) % (sizeof(format) - 1)] =
				likely[random_next(&seed) % (sizeof(likely) - 1)];
		bytes[random_next(&seed) % size] = random_next(&seed);

		AUTO(free) char *text = text_of(damaged, (struct bytes){ bytes, size });
		AUTO(free) char *printable = text_printable(text);

		assert_string_equal(text, printable);
	}
}

TEST(script_prints_the_fields)
{
	struct sketch sketch = sketch_begin("hwprof.data");
	struct trace_event event = { "test:example", .field_format = format };

	sketch.next.event = writer_add(sketch.writer, &event);
	sketch.next.fields = (struct bytes){ record, sizeof(record) };
	sketch_samples(&sketch, "main", 1);
	sketch_finish(&sketch);
	assert_contains(shell("$HWPROF script").out, "test:example: " RECORD_TEXT "\n\t");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(each_kind_of_field_is_read),
		IN_SCRATCH(damage_gives_only_printable_text),
		IN_SCRATCH(script_prints_the_fields),
	};

	return RUN_TESTS(tests, argc, argv);
}
