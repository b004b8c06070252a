// What functions, objects and threads are called, and that odd names stay text.
#include <endian.h>

#include "tests/support/sketch.h"

static const char *symbols(void)
{
	return report_rows("-s sym --no-children", "sym", "samples");
}

TEST(parts_join_their_function)
{
	struct sketch sketch = sketch_begin("hwprof.data");

	sketch_samples(&sketch, "b.c!!foo.cold", 1);
	sketch_samples(&sketch, "foo", 20);
	sketch_samples(&sketch, "a.c!!foo", 10);
	sketch_samples(&sketch, "a.c!!foo.part.0", 2);
	sketch_samples(&sketch, "a.c!!bar.isra.0", 3);
	sketch_samples(&sketch, "a.c!!bar.isra.0.cold", 4);
	sketch_finish(&sketch);
	assert_string_equal(symbols(), "foo=21 foo (a.c)=12 bar=7");
	assert_contains(shell("$HWPROF export --weight samples").out, "app;foo 33\n");
	assert_string_equal(report_rows("--no-demangle -S foo.cold", "sym", "samples"),
			    "foo.cold=1");
}

TEST(namesakes_stay_apart)
{
	struct sketch sketch = sketch_begin("hwprof.data");

	sketch_samples(&sketch, "_Z1fii", 5);
	sketch_samples(&sketch, "_Z1fd", 4);
	sketch_samples(&sketch, "_Z1gd", 3);
	sketch_samples(&sketch, "_ZN1AD0Ev", 1);
	sketch_samples(&sketch, "_ZN1AD2Ev", 1);
	sketch_finish(&sketch);
	assert_string_equal(symbols(), "f(int, int)=5 f(double)=4 g=3 A::~A() #1=1 A::~A() #2=1");
	assert_string_equal(report_rows("-S 'f(int, int),g'", "sym", "samples"),
			    "f(int, int)=5 g=3");
	assert_string_equal(report_rows("-S f", "sym", "samples"), "f(int, int)=5 f(double)=4");
}

TEST(code_without_a_symbol_says_so)
{
	struct sketch sketch = sketch_begin("hwprof.data");
	struct trace_load load = { htole64(0x1000), htole64(0x401000), htole64(0x1000) };
	struct trace_object object = { OBJECT_FILE, OBJECT_STRIPPED, "/bin/cc1",
				       .loads = { (uint8_t *)&load, sizeof(load) } };
	uint32_t id = writer_add(sketch.writer, &object);

	sketch_samples_at(
		&sketch, sketch_frame(&sketch, 0, (struct trace_function){ id, 0x1230, .size = 8 }),
		5);
	sketch_samples_at(&sketch,
			  sketch_frame(&sketch, 0, (struct trace_function){ .object = id }), 3);
	sketch_samples_at(&sketch, ROOT_UNWIND_FAILED, 1);
	sketch_samples_at(&sketch, writer_add(sketch.writer, &(struct trace_stack){ 0 }), 2);
	sketch_finish(&sketch);
	assert_string_equal(symbols(), "cc1+0x401230=5 [unknown]=4 [missing frames]=2");

	struct outcome export = shell("$HWPROF export --weight samples");

	assert_contains(export.out, "app;[truncated];[unknown] 1\n");
	assert_contains(export.err, "no symbol in /bin/cc1: it is stripped");
}

TEST(late_names_reach_earlier_segments)
{
	struct sketch sketch = sketch_begin("hwprof.data");
	struct trace_object jit = { .kind = OBJECT_JIT, .path = "[JIT] tid 7", .process = 7 };
	struct trace_function function = { .object = writer_add(sketch.writer, &jit),
					   .start = 0x104 };

	sketch_thread(&sketch, "", 7, 8);
	sketch_samples_at(&sketch, sketch_frame(&sketch, 0, function), 2);
	sketch_thread(&sketch, "", 7, 9);
	sketch_samples(&sketch, "main", 1);
	sketch_segment(&sketch);
	function = (struct trace_function){ writer_add(sketch.writer, &jit), 0x100, 16,
					    .name = "_Z1f;.cold" };
	writer_add(sketch.writer,
		   &(struct trace_late_name){ writer_add(sketch.writer, &function), 4 });
	writer_add(sketch.writer,
		   &(struct trace_thread){ 7, 7, 8, THREAD_NAMES_EARLIER, .name = "vm" });
	sketch_finish(&sketch);
	assert_string_equal(shell("$HWPROF export --weight samples").out,
			    "vm;_Z1f:.cold_[j] 2\n:9;main 1\n");
	assert_true(json_member(json_object_get(hwprof_json("report"), "quality"), "finished"));
}

TEST(hostile_names_stay_text)
{
	struct sketch sketch = sketch_begin("hwprof.data");

	sketch_thread(&sketch, "a;b\n", 1, 1);
	sketch_samples(&sketch, "\033[2J;=1+1,\"\xff", 1);
	sketch_finish(&sketch);
	assert_string_equal(symbols(), "=1+1,\"\xef\xbf\xbd=1");
	assert_contains(shell("$HWPROF report -g").out, "└─ \\x1b[2J\n");
	assert_contains(shell("$HWPROF report --format csv").out, ",\"'=1+1,\"\"\\xff\",");
	assert_string_equal(shell("$HWPROF export --weight samples").out,
			    "a:b\\x0a;\\x1b[2J;=1+1,\"\\xff 1\n");
}

TEST(long_names_keep_the_layout)
{
	struct sketch sketch = sketch_begin("hwprof.data");
	const char *name = until_test_ends(mem_printf("head%0300dtail", 0));

	sketch_samples(&sketch, name, 200);
	for (int i = 0; i < 40; i++)
		sketch_samples(&sketch, until_test_ends(mem_printf("f%d", i)), 1);
	sketch_finish(&sketch);
	assert_contains(shell("$HWPROF report -s dso,sym").out, name);
	assert_true(atoi(shell("$HWPROF report -s sym,dso | LC_ALL=C.UTF-8 wc -L").out) < 100);

	need_program("script");
	shell("NO_COLOR=1 script -qec 'stty cols 70 rows 20; $HWPROF report' /dev/null >screen "
	      "</dev/null");
	assert_int_equal(atoi(shell("LC_ALL=C.UTF-8 wc -L < screen").out), 70);
	assert_contains(shell("cat screen").out, "0tail");
	assert_contains(shell("cat screen").out, "31 more rows");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(parts_join_their_function),
		IN_SCRATCH(namesakes_stay_apart),
		IN_SCRATCH(code_without_a_symbol_says_so),
		IN_SCRATCH(late_names_reach_earlier_segments),
		IN_SCRATCH(hostile_names_stay_text),
		IN_SCRATCH(long_names_keep_the_layout),
	};

	return RUN_TESTS(tests, argc, argv);
}
