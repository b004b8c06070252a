// `hwprof annotate`, and the decoders behind it.
#include <elf.h>

#include "report/annotate/checksums.h"
#include "report/annotate/disassembler.h"
#include "tests/support/sketch.h"
#include "tests/support/stacks.h"

#define BYTES(text) ((struct bytes){ (const uint8_t *)(text), sizeof(text) - 1 })

static void record_built_by(const char *compiler)
{
	need_perf_events();
	shell("cp \"$TESTS/programs/burn.h\" . && "
	      "sed 's/ESCAPE/\\x1b[2J/' \"$TESTS/programs/annotated.c\" >app.c && "
	      "touch -d '1 hour ago' app.c && %s -O2 -o app app.c && "
	      "\"$HWPROF\" record -g -e cpu-clock ./app",
	      compiler);
}

static struct outcome annotate(const char *arguments)
{
	return shell("\"$HWPROF\" annotate %s", arguments);
}

static long long sum_of_samples(const json_t *answer, const char *list)
{
	const json_t *items = json_object_get(answer, list);
	long long sum = 0;

	for (size_t i = 0; i < json_array_size(items); i++)
		sum += json_member(json_array_get(items, i), "samples");
	return sum;
}

TEST(the_hottest_function_has_lines_and_named_calls)
{
	record_built_by("cc -g");

	struct outcome result = annotate("--all");
	json_t *answer = hwprof_json("annotate -s hot");

	assert_contains(result.out, "Function hot\n");
	assert_contains(result.out, "%  app.c:15  BURN(150); // \\x1b[2J\n");
	assert_contains(result.out, "<helper>");
	assert_contains(result.out, "<getppid@plt>");
	assert_contains(result.err, "skid");
	assert_contains(annotate("").out, "Region 1: ");
	assert_contains(annotate("--format csv").out, "app.c,15,,BURN(150); // \\x1b[2J\r\n");
	assert_true(json_member(answer, "samples") > 0);
	assert_int_equal(sum_of_samples(answer, "lines"), json_member(answer, "samples"));
	assert_int_equal(sum_of_samples(answer, "instructions"), json_member(answer, "samples"));
	assert_int_equal(json_member(json_array_get(json_object_get(answer, "lines"), 0), "line"),
			 15);
}

TEST(calls_through_the_got_are_named)
{
	skip_unless("test $(uname -m) = x86_64", "x86-64");
	record_built_by("cc -fno-plt");
	assert_contains(annotate("--all").out, "(%rip) <getppid>");
}

static void assert_withheld(const char *reason)
{
	struct outcome result = annotate("");

	assert_contains(result.out, "app.c:15\n");
	assert_lacks(result.out, "BURN");
	assert_contains(result.err, reason);
}

TEST(an_edit_before_the_recording_is_noticed_once_the_binary_is_gone)
{
	record_built_by("cc -g -gdwarf-4");
	shell("touch -d '2 hours ago' app && touch -d '1 hour ago' app.c && rm -r cache && "
	      "$HWPROF record -q -e cpu-clock -o hwprof.data ./app && rm app");
	assert_withheld("newer than the binary");
}

TEST(source_that_may_have_changed_is_withheld)
{
	record_built_by("cc -g -gdwarf-4");
	shell("touch -d '2 hours ago' app");
	assert_withheld("newer than the binary");
	shell("touch -d '1 minute' app.c");
	assert_withheld("newer than the recording");
	shell("truncate -s 1G app.c");
	assert_withheld("the limit is");
	shell("rm app.c && mkfifo app.c");
	assert_withheld("regular file");
}

TEST(a_checksum_overrules_the_time)
{
	need_program("clang");
	record_built_by("clang -gdwarf-5 -gz");
	shell("touch -d '1 minute' app.c");
	assert_contains(annotate("").out, "BURN(150)");
	shell("echo >>app.c && touch -d '1 day ago' app.c");
	assert_withheld("MD5");
}

TEST(code_comes_from_the_recorded_build_or_not_at_all)
{
	record_built_by("cc");
	shell("cc -O0 -Dhelper=rebuilt -o app app.c");
	assert_contains(annotate("--all").out, "<helper>");
	assert_contains(annotate("").err, "build it with -g");

	struct outcome result = shell("XDG_CACHE_HOME=$PWD/empty \"$HWPROF\" annotate --all");

	assert_lacks(result.out, "<");
	assert_contains(result.err, "not on this machine");
}

static void sample_at(struct sketch *sketch, struct trace_location location)
{
	struct trace_stack stack = { ROOT_COMPLETE, writer_add(sketch->writer, &location) };

	sketch_samples_at(sketch, writer_add(sketch->writer, &stack), 1);
}

// One sample has a line in the debug data. For the other, the trace itself names a file.
TEST(a_trace_cannot_name_a_source_file_beside_those_of_the_debug_data)
{
	shell("echo hunter2 >secret && echo 'int main(void) { return 0; }' >app.c && "
	      "touch -d '1 hour ago' secret app.c && "
	      "cc -g -fPIE -pie -Wl,--build-id=0x3031323334353637 -o app app.c");

	struct sketch sketch = sketch_begin("hwprof.data");
	struct trace_object app = { OBJECT_FILE, .path = until_test_ends(realpath("app", NULL)),
				    .build_id = BYTES("01234567") };
	uint32_t object = writer_add(sketch.writer, &app);
	uint32_t function =
		writer_add(sketch.writer, &(struct trace_function){ object, .name = "f" });
	uint64_t in_header = 1, in_main = strtoull(shell("nm app | grep ' main$'").out, NULL, 16);

	sample_at(&sketch, (struct trace_location){ function, .offset = in_header });
	sample_at(&sketch, (struct trace_location){ function, .offset = in_main });
	writer_add(sketch.writer,
		   &(struct trace_source){ object, in_header, .line = 1, "f", "secret" });
	sketch_finish(&sketch);
	assert_contains(annotate("").out, "return 0;");
	assert_lacks(annotate("").out, "hunter2");
}

TEST(charged_samples_land_on_the_call)
{
	record_built_by("cc -g");
	assert_contains(annotate("--charge-to '^main$' --focus '^hot$'").out,
			"100.00%  app.c:20  hot();");
}

TEST(a_wrong_name_gets_a_near_one)
{
	struct sketch sketch = sketch_begin("hwprof.data");

	sketch_samples(&sketch, "main;parse", 5);
	sketch_finish(&sketch);

	struct outcome result = try_shell("\"$HWPROF\" annotate prase");

	assert_int_equal(result.status, 1);
	assert_contains(result.err, "'parse'");
	assert_int_equal(try_shell("\"$HWPROF\" annotate a b").status, 2);
}

static struct decoded decode(unsigned machine, struct bytes code)
{
	AUTO(disassembler_destroy) struct disassembler *disassembler = NULL;

	assert_no_error(disassembler_create(machine, &disassembler));
	return disassemble(disassembler, code, 0x1000);
}

TEST(both_architectures_give_targets_and_sizes)
{
	assert_int_equal(decode(EM_X86_64, BYTES("\xe8\x10\0\0\0")).target, 0x1015);
	assert_int_equal(decode(EM_X86_64, BYTES("\xff\xd0")).target, 0); // call *%rax
	assert_int_equal(decode(EM_X86_64, BYTES("\x06")).size, 0);
	// vpternlogd $0xfe, 0x20(%rdi), %ymm3, %ymm4, whether or not Capstone knows it.
	assert_int_equal(decode(EM_X86_64, BYTES("\x62\xf3\x65\x28\x25\x67\x01\xfe\x90")).size, 8);
	assert_int_equal(decode(EM_AARCH64, BYTES("\x04\0\0\x94")).target, 0x1010); // bl
	assert_int_equal(decode(EM_AARCH64, BYTES("\x40\0\x18\x36")).target, 0x1008); // tbz w0, #3
	assert_string_equal(decode(EM_AARCH64, BYTES("\xc0\x03\x5f\xd6")).text, "ret");
	assert_string_equal(decode(EM_AARCH64, BYTES("\xff\xff\xff\xff")).text, "");
	assert_int_equal(decode(EM_AARCH64, BYTES("\xff\xff\xff\xff")).size, 4);
}

static size_t count_checksums(struct bytes table)
{
	SCOPED(vector_free) checksum_list list = { 0 };

	checksums_parse(table, &list);
	return list.count;
}

TEST(a_damaged_line_table_gives_no_more_than_it_holds)
{
	struct bytes table = BYTES("\0\0\0\0\5\0\x08\0\0\0\0\0\1\1\1\xfb\x0e\1"
				   "\1\1\x08\1/\0"
				   "\2\1\x08\5\x1e\1a.c\0"
				   "0123456789abcdef");
	uint64_t seed = 1;

	assert_int_equal(count_checksums(table), 1);
	for (size_t size = 0; size < table.size; size++)
		assert_int_equal(count_checksums((struct bytes){ table.data, size }), 0);
	for (int round = 0; round < 5000; round++) {
		AUTO(free) uint8_t *copy = mem_copy(table.data, table.size);
		size_t at = random_next(&seed) % table.size;

		copy[at] = random_next(&seed);
		assert_true(count_checksums((struct bytes){ copy, table.size }) <= 1);
	}
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(the_hottest_function_has_lines_and_named_calls),
		IN_SCRATCH(calls_through_the_got_are_named),
		IN_SCRATCH(an_edit_before_the_recording_is_noticed_once_the_binary_is_gone),
		IN_SCRATCH(source_that_may_have_changed_is_withheld),
		IN_SCRATCH(a_checksum_overrules_the_time),
		IN_SCRATCH(code_comes_from_the_recorded_build_or_not_at_all),
		IN_SCRATCH(a_trace_cannot_name_a_source_file_beside_those_of_the_debug_data),
		IN_SCRATCH(charged_samples_land_on_the_call),
		IN_SCRATCH(a_wrong_name_gets_a_near_one),
		IN_SCRATCH(both_architectures_give_targets_and_sizes),
		IN_SCRATCH(a_damaged_line_table_gives_no_more_than_it_holds),
	};

	return RUN_TESTS(tests, argc, argv);
}
