// How every view shows the frames of scripts. The runtimes that find them have tests of their own.
#include "tests/support/sketch.h"

#define SOURCE \
	"def parse_row(text):\n    cells = text.split()\n    # Slow.\n    return sum(cells)\n"

static void write_text(const char *path, const char *text)
{
	write_whole(path, (struct bytes){ (const uint8_t *)text, strlen(text) });
}

static uint32_t add_frame(struct sketch *sketch, uint32_t parent, struct trace_function function,
			  struct trace_location location)
{
	location.function = writer_add(sketch->writer, &function);
	return writer_add(sketch->writer,
			  &(struct trace_stack){ parent, writer_add(sketch->writer, &location) });
}

static uint32_t script(struct sketch *sketch, uint32_t parent, const char *name, const char *file,
		       uint32_t first_line, uint32_t line)
{
	uint32_t object = writer_add(sketch->writer,
				     &(struct trace_object){ OBJECT_SCRIPT, .path = "[python]" });

	return add_frame(sketch, parent,
			 (struct trace_function){ object, first_line, 0, name, file },
			 (struct trace_location){ .offset = line });
}

static uint32_t native(struct sketch *sketch, uint32_t parent, const char *name,
		       bool is_interpreter)
{
	uint32_t object = writer_add(sketch->writer,
				     &(struct trace_object){ OBJECT_FILE, .path = "/bin/python" });

	return add_frame(sketch, parent,
			 (struct trace_function){ object, strlen(name) * 16, 16, .name = name },
			 (struct trace_location){ .is_interpreter = is_interpreter });
}

// Of 20 samples, 10 are in the interpreter, 6 in a function that it calls, and 4 outside scripts.
static void write_job(const char *path, const char *file)
{
	struct sketch sketch =
		sketch_begin_run(path, (struct trace_run){ .wall_start = UINT64_C(4) << 60 });
	uint32_t main = native(&sketch, ROOT_COMPLETE, "main", false);
	uint32_t module = script(&sketch, main, "<module>", file, 1, 9);
	uint32_t on_2 = script(&sketch, module, "Table.parse_row", file, 1, 2);
	uint32_t on_4 = script(&sketch, module, "Table.parse_row", file, 1, 4);

	sketch_samples_at(&sketch, native(&sketch, on_4, "eval_loop", true), 7);
	on_2 = native(&sketch, on_2, "eval_loop", true);
	sketch_samples_at(&sketch, on_2, 3);
	sketch_samples_at(&sketch, native(&sketch, on_2, "split", false), 6);
	sketch_samples_at(&sketch, main, 4);
	sketch_finish(&sketch);
}

static const char *own_samples(const char *key, const char *options)
{
	return report_rows(until_test_ends(mem_printf("-s %s --no-children %s", key, options)), key,
			   "samples");
}

TEST(the_interpreters_time_is_the_scripts)
{
	write_job("hwprof.data", "/src/job.py");
	assert_string_equal(own_samples("sym", ""), "Table.parse_row=10 split=6 main=4");
	assert_string_equal(own_samples("sym", "--interpreter-frames"),
			    "eval_loop=10 split=6 main=4");
	assert_string_equal(own_samples("sym", "--no-native"),
			    "Table.parse_row=16 [native code]=4");
	assert_string_equal(own_samples("srcline", "--no-native --focus parse_row"),
			    "job.py:2=9 job.py:4=7");
	assert_string_equal(own_samples("dso", ""), "[python]=10 python=10");
}

TEST(exports_have_the_frames)
{
	write_job("hwprof.data", "/src/job.py");
	assert_contains(shell("$HWPROF export --weight samples").out,
			"app;main;<module> (job.py)_[j];Table.parse_row_[j];split 6\n");
	assert_contains(shell("$HWPROF script").out, " 0 Table.parse_row ([python])\n");
	assert_contains(shell("$HWPROF export --format pprof -o - | zcat | tr -d '\\0'").out,
			"/src/job.py");
	shell("$HWPROF pack -o packed.data");
	assert_string_equal(own_samples("srcline", "-i packed.data --no-native --focus parse_row"),
			    "job.py:2=9 job.py:4=7");
}

TEST(a_function_is_found_by_its_short_name)
{
	write_job("hwprof.data", "/src/job.py");
	assert_contains(shell("$HWPROF report --callers parse_row").out, "<module> (job.py)");
	assert_contains(shell("$HWPROF report -S row").err, "no sampled function matches 'row'");
}

TEST(namesakes_get_as_much_of_their_place_as_tells_them_apart)
{
	struct sketch sketch = sketch_begin("hwprof.data");
	static const struct {
		const char *name, *file;
		uint32_t line;
	} functions[] = {
		{ "run", "/a/x.py", 1 }, { "run", "/a/y.py", 1 }, { "get", "/a/x.py", 5 },
		{ "get", "/a/x.py", 8 }, { "set", "/a/x.py", 9 }, { "set", "/b/x.py", 9 }
	};

	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		sketch_samples_at(&sketch,
				  script(&sketch, ROOT_COMPLETE, functions[i].name,
					 functions[i].file, functions[i].line, 0),
				  6 - i);
	sketch_finish(&sketch);
	assert_string_equal(own_samples("sym", ""),
			    "run (x.py)=6 run (y.py)=5 get (x.py:5)=4 get (x.py:8)=3 "
			    "set (/a/x.py:9)=2 set (/b/x.py:9)=1");
}

TEST(annotate_shows_the_source)
{
	write_text("job.py", SOURCE);
	write_job("hwprof.data", "job.py");
	assert_contains(shell("$HWPROF annotate parse_row").out,
			"              1  def parse_row(text):\n"
			" 30.00%       2      cells = text.split()\n"
			"              3      # Slow.\n"
			" 70.00%       4      return sum(cells)\n");
	assert_contains(shell("$HWPROF annotate parse_row").err, "--no-native adds it");
	assert_contains(shell("$HWPROF annotate --no-native --format csv").out, "9,9000000,56.25");
}

TEST(annotate_withholds_a_file_that_is_not_the_source)
{
	write_text("job.py", "other = 1\nproject = 2\n");
	write_job("other.data", "job.py");
	assert_lacks(shell("$HWPROF annotate -i other.data parse_row").out, "project");

	write_text("secret", SOURCE);
	write_job("secret.data", "secret");
	assert_lacks(shell("$HWPROF annotate -i secret.data parse_row").out, "cells");

	write_text("job.py", SOURCE);
	shell("touch -d 2200-01-01 job.py");

	struct outcome newer = shell("$HWPROF annotate -i other.data parse_row");

	assert_contains(newer.out, " 70.00%       4\n");
	assert_contains(newer.err, "newer than the process");
}

TEST(no_native_without_scripts_says_so)
{
	struct sketch sketch = sketch_begin("hwprof.data");

	sketch_samples(&sketch, "main;work", 5);
	sketch_finish(&sketch);
	assert_contains(shell("$HWPROF report --no-native").err, "no Python, Java or JavaScript");
	assert_string_equal(report_rows("--no-native -s sym --children", "sym", "samples"),
			    "[native code]=5");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(the_interpreters_time_is_the_scripts),
		IN_SCRATCH(exports_have_the_frames),
		IN_SCRATCH(a_function_is_found_by_its_short_name),
		IN_SCRATCH(namesakes_get_as_much_of_their_place_as_tells_them_apart),
		IN_SCRATCH(annotate_shows_the_source),
		IN_SCRATCH(annotate_withholds_a_file_that_is_not_the_source),
		IN_SCRATCH(no_native_without_scripts_says_so),
	};

	return RUN_TESTS(tests, argc, argv);
}
