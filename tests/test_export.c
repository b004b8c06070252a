// `hwprof export` to pprof, decoded by Go's own tool, and to the Firefox Profiler.
#include "tests/support/sketch.h"
#include "tests/support/stacks.h"

#define PPROF "go tool pprof -symbolize=none "
#define TOP PPROF "-top -nodefraction=0 "
#define ODD_NAME "a b;[c] \"d\"\n\xff"
#define ODD_NAME_SHOWN "a b;[c] \"d\"\\x0a\\xff"

static void need_pprof(void)
{
	skip_unless("go tool -n pprof >/dev/null 2>&1", "go tool pprof");
}

// Time runs backwards between the threads, and their periods differ.
static void sketch_two_threads(void)
{
	struct sketch sketch = sketch_begin("hwprof.data");

	sketch.next.time += 50 * (uint64_t)SKETCH_PERIOD;
	sketch_samples(&sketch, "main;parse;libc.so!copy", 2);
	sketch.next.time = SKETCH_START;
	sketch_samples(&sketch, "main;parse", 1);
	sketch_thread(&sketch, "worker", 100, 101);
	sketch.next.period *= 7;
	sketch.root = ROOT_UNWIND_FAILED;
	sketch_samples(&sketch, "work;[kernel.kallsyms]!read", 1);
	sketch.next.event = writer_add(sketch.writer, &(struct trace_event){ .name = "faults" });
	sketch.next.period = 5;
	sketch_samples(&sketch, "touch", 3);
	sketch_finish(&sketch);
}

static void sketch_odd_names(void)
{
	struct sketch sketch = sketch_begin("hwprof.data");
	struct trace_object object = { .kind = OBJECT_JIT, .path = "[JIT] (x)" };
	struct trace_function function = { writer_add(sketch.writer, &object), .name = "0xfeed" };

	sketch_thread(&sketch, ODD_NAME, 100, 101);

	uint32_t outer = sketch_frame(&sketch, ROOT_COMPLETE, function);

	function.name = ODD_NAME;
	sketch_samples_at(&sketch, sketch_frame(&sketch, outer, function), 1);
	sketch_finish(&sketch);
}

// pprof's own shares, as "NAME=PERCENT ".
static const char *pprof_shares(const char *options)
{
	return shell(TOP
		     "%s | awk '$2 ~ /[0-9]%%$/ && $1 != 0 { printf \"%%s=%%s \", $6, $2 + 0 }'",
		     options)
		.out;
}

TEST(pprof_has_every_event_and_thread)
{
	need_pprof();
	sketch_two_threads();
	shell("$HWPROF export -o a.pb.gz && gzip -t a.pb.gz");
	assert_string_equal(pprof_shares("a.pb.gz"), "read=70 copy=20 parse=10 ");
	assert_string_equal(pprof_shares("-sample_index faults a.pb.gz"), "touch=100 ");
	assert_string_equal(pprof_shares("-tagfocus thread=worker a.pb.gz"), "read=70 ");
	assert_string_equal(pprof_shares("-tagfocus tid=100 a.pb.gz"), "copy=20 parse=10 ");
	assert_string_equal(pprof_shares("-focus truncated a.pb.gz"), "read=70 ");
}

TEST(pprof_follows_the_filters)
{
	need_pprof();
	sketch_two_threads();
	shell("$HWPROF export --weight samples --charge-to parse -o a.pprof");
	assert_string_equal(pprof_shares("a.pprof"), "parse=75 read=25 ");
	shell("$HWPROF export --format pprof -S copy >a.pprof");
	assert_string_equal(pprof_shares("a.pprof"), "copy=100 ");
	shell("$HWPROF export --event faults -o a.pprof");
	assert_lacks(shell(PPROF "-raw a.pprof").out, "cpu-clock");
}

TEST(pprof_spans_many_blocks)
{
	struct sketch sketch = sketch_begin("hwprof.data");
	uint64_t seed = 1;

	for (unsigned i = 0; i < 5000; i++) {
		AUTO(free) char *stack = mem_printf("main;f%jx", (uintmax_t)random_next(&seed));

		sketch_samples(&sketch, stack, 1);
	}
	sketch_finish(&sketch);
	need_pprof();
	assert_string_equal(
		shell("$HWPROF export -o a.pprof && " TOP "a.pprof | grep -c ' f[0-9a-f]*$'").out,
		"5000\n");
}

static void assert_shares_agree(const char *report_options, const char *pprof_options)
{
	const char *shares = until_test_ends(mem_printf(" %s", pprof_shares(pprof_options)));
	json_t *events = json_object_get(hwprof_json(report_options), "events");
	json_t *rows = json_object_get(json_array_get(events, 0), "rows");

	assert_true(json_array_size(rows) > 0);
	for (size_t i = 0; i < json_array_size(rows); i++) {
		json_t *row = json_array_get(rows, i);
		double share = json_number_value(json_object_get(row, "overhead"));
		const char *name = json_string_value(json_object_get(row, "sym"));
		AUTO(free) char *key = mem_printf(" %s=", name);

		if (share < 1 || strchr(name, ' '))
			continue;
		assert_contains(shares, key);
		// pprof prints 99.95% and more as 100%.
		assert_between(strtod(strstr(shares, key) + strlen(key), NULL), share - 0.06,
			       share + 0.06);
	}
}

TEST(pprof_agrees_with_the_report_on_a_recording)
{
	need_pprof();
	need_perf_events();
	build_program("shares", "-g");
	build_program("inlined", "-g");
	shell("$HWPROF record -g sh -c './shares 200; ./inlined' && $HWPROF export -o a.pprof");
	assert_shares_agree("report --sort sym", "-noinlines a.pprof");
	assert_shares_agree("report --sort sym --inline", "a.pprof");

	const char *raw = shell(PPROF "-raw a.pprof").out;

	assert_contains(raw, "/inlined.c:11 ");
	assert_contains(raw, "[FN][FL][LN][IN]");
	assert_contains(shell(TOP "a.pprof").out, "inner (inline)");
	assert_lacks(shell("$HWPROF export --no-inline -o a.pprof && " TOP "a.pprof").out,
		     "(inline)");
}

TEST(pprof_keeps_odd_names)
{
	need_pprof();
	sketch_odd_names();
	shell("$HWPROF export -o a.pprof");
	assert_contains(shell(TOP "a.pprof").out, "  " ODD_NAME_SHOWN "\n");
	assert_contains(shell(PPROF "-tags a.pprof").out, ODD_NAME_SHOWN "\n");
}

static json_t *rows_of(const json_t *thread, const char *table)
{
	return json_object_get(json_object_get(thread, table), "data");
}

// Finds the column through the table's schema, as the profiler does.
static json_t *field_of(const json_t *thread, const char *table, size_t row, const char *column)
{
	json_t *schema = json_object_get(json_object_get(thread, table), "schema");
	json_t *values = json_array_get(rows_of(thread, table), row);

	assert_non_null(values);
	assert_int_equal(json_array_size(values), json_object_size(schema));
	return json_array_get(values, json_member(schema, column));
}

static const char *stack_text(const json_t *thread, size_t stack)
{
	json_t *prefix = field_of(thread, "stackTable", stack, "prefix");
	size_t frame = json_integer_value(field_of(thread, "stackTable", stack, "frame"));
	size_t string = json_integer_value(field_of(thread, "frameTable", frame, "location"));
	const char *name =
		json_string_value(json_array_get(json_object_get(thread, "stringTable"), string));

	assert_non_null(name);
	if (json_is_null(prefix))
		return name;
	assert_true((size_t)json_integer_value(prefix) < stack);
	return until_test_ends(
		mem_printf("%s > %s", stack_text(thread, json_integer_value(prefix)), name));
}

// A line for each sample: "THREAD/TID MILLISECONDS STACK".
static const char *firefox_samples(const char *options)
{
	const char *text = "";
	json_t *profile =
		json_loads(shell("$HWPROF export %s -o a.json && cat a.json", options).out,
			   JSON_REJECT_DUPLICATES, NULL);
	json_t *threads = json_object_get(profile, "threads");

	assert_non_null(threads);
	for (size_t i = 0; i < json_array_size(threads); i++) {
		json_t *thread = json_array_get(threads, i);

		for (size_t row = 0; row < json_array_size(rows_of(thread, "samples")); row++) {
			size_t stack =
				json_integer_value(field_of(thread, "samples", row, "stack"));

			text = until_test_ends(mem_printf(
				"%s%s/%lld %g %s\n", text,
				json_string_value(json_object_get(thread, "name")),
				json_member(thread, "tid"),
				json_number_value(field_of(thread, "samples", row, "time")),
				stack_text(thread, stack)));
		}
	}
	json_decref(profile);
	return text;
}

TEST(firefox_has_a_timeline_per_thread)
{
	sketch_two_threads();
	assert_string_equal(firefox_samples(""),
			    "app/100 0 main (in app) > parse (in app)\n"
			    "app/100 50 main (in app) > parse (in app) > copy (in libc.so)\n"
			    "app/100 51 main (in app) > parse (in app) > copy (in libc.so)\n"
			    "worker/101 1 [truncated] (in [unknown]) > work (in app) > "
			    "read (in [kernel.kallsyms])\n");
	assert_string_equal(firefox_samples("--event faults --time 0.004,"),
			    "worker/101 4 [truncated] (in [unknown]) > touch (in app)\n");
	assert_string_equal(firefox_samples("--tid 7"), "");
	assert_contains(try_shell("$HWPROF export --weight period -o a.json").err, "no weights");
}

TEST(firefox_keeps_odd_names)
{
	sketch_odd_names();
	assert_string_equal(firefox_samples(""),
			    ODD_NAME_SHOWN "/101 0 \\x30xfeed (in [JIT] [x]) > " ODD_NAME_SHOWN
					   " (in [JIT] [x])\n");
}

TEST(arguments_stay_behind_unless_asked_for)
{
	need_perf_events();
	build_program("shares", "");
	shell("$HWPROF record ./shares 50 0 hunter2");
	for (const char *const *format = (const char *[]){ "pprof", "firefox", NULL }; *format;
	     format++) {
		const char *count = "gzip -dcf | grep -ac hunter2";

		assert_string_equal(
			try_shell("$HWPROF export --format %s | %s", *format, count).out, "0\n");
		shell("$HWPROF export --with-args --format %s | %s", *format, count);
	}
}

TEST(a_failed_export_leaves_the_old_file)
{
	sketch_two_threads();
	shell("for name in a.pprof a.json; do echo old >$name; "
	      "(trap '' XFSZ; ulimit -f 0; $HWPROF export -o $name); "
	      "test $? = 1 && grep -qx old $name || exit 1; done");
	assert_lacks(shell("ls").out, ".tmp");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(pprof_has_every_event_and_thread),
		IN_SCRATCH(pprof_follows_the_filters),
		IN_SCRATCH(pprof_spans_many_blocks),
		IN_SCRATCH(pprof_agrees_with_the_report_on_a_recording),
		IN_SCRATCH(pprof_keeps_odd_names),
		IN_SCRATCH(firefox_has_a_timeline_per_thread),
		IN_SCRATCH(firefox_keeps_odd_names),
		IN_SCRATCH(arguments_stay_behind_unless_asked_for),
		IN_SCRATCH(a_failed_export_leaves_the_old_file),
	};

	return RUN_TESTS(tests, argc, argv);
}
