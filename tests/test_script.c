// `hwprof script`, against known samples, a stack-collapsing parser and perf's own output.
#include "tests/support/sketch.h"
#include "tests/support/stacks.h"

// Reads the text as stack collapsers do, and prints folded stacks with their periods.
#define COLLAPSE                                                                                \
	"awk '/^#/ { next } "                                                                   \
	"/^[^ \\t]/ { period = $(NF - 1); sub(/ +[0-9]+ +[0-9.]+: .*/, \"\"); comm = $0 } "     \
	"/^\\t/ { sub(/^\\t *[0-9a-f]+ /, \"\"); sub(/(\\+0x[0-9a-f]+)? \\([^ ]*\\)$/, \"\"); " \
	"stack = \";\" $0 stack } "                                                             \
	"/^$/ { sum[comm stack] += period; stack = \"\" } "                                     \
	"END { for (key in sum) printf \"%%s %%.0f\\n\", key, sum[key] }' | sort"
// Takes out thread ids and times, which no two runs share, if they have perf's widths, and the :u
// that an event gains without the right to sample the kernel.
#define WITHOUT_IDS \
	"sed -E 's/ ([ 0-9]{5}|[0-9]{6,}) ([ 0-9]{5}|[0-9]{6,})[.][0-9]{6}:/ ID:/; s/:u: /: /'"
#define COMMONEST "sort | uniq -c | sort -rn | sed -n '1s/^ *[0-9]* //p'"

static uint32_t add_function(struct sketch *sketch, uint32_t parent, uint32_t object,
			     const char *name)
{
	return sketch_frame(sketch, parent,
			    (struct trace_function){ object, 0x1040, 16, .name = name });
}

static uint32_t add_library(struct sketch *sketch)
{
	return writer_add(sketch->writer,
			  &(struct trace_object){ .kind = OBJECT_FILE, .path = "/lib/a.so" });
}

TEST(addresses_follow_the_mapping_of_their_time)
{
	struct sketch sketch = sketch_begin("hwprof.data");
	uint32_t library = add_library(&sketch);
	uint32_t stack = add_function(&sketch, ROOT_NOT_ASKED, library, "f");
	struct trace_mapping mapping = { 100, library, SKETCH_START, 0x7000, 0x1000, 0x1000 };

	writer_add(sketch.writer, &mapping);
	mapping.time += SKETCH_PERIOD;
	mapping.address = 0x9000;
	writer_add(sketch.writer, &mapping);
	sketch.next.time = mapping.time;
	sketch_samples_at(&sketch, stack, 1);
	sketch_thread(&sketch, "unmapped", 200, 200);
	sketch_samples_at(&sketch, stack, 1);
	sketch_thread(&sketch, "app", 100, 100);
	sketch.next.time = SKETCH_START;
	sketch_samples_at(&sketch, stack, 1);
	sketch_finish(&sketch);
	assert_string_equal(shell("$HWPROF script").out,
			    "             app   100     5.000000:    1000000 cpu-clock: "
			    "             7040 f+0x0 (/lib/a.so)\n"
			    "             app   100     5.001000:    1000000 cpu-clock: "
			    "             9040 f+0x0 (/lib/a.so)\n"
			    "        unmapped   200     5.002000:    1000000 cpu-clock: "
			    "                0 f+0x0 (/lib/a.so)\n");
}

TEST(odd_names_and_gaps_keep_the_layout)
{
	struct sketch sketch = sketch_begin("hwprof.data");
	uint32_t library = add_library(&sketch);
	uint32_t outer =
		add_function(&sketch, ROOT_STACK_TRUNCATED, library, "a b;[c] \"d\"\n\xff");
	uint32_t gap = writer_add(sketch.writer, &(struct trace_stack){ .parent = outer });

	sketch_thread(&sketch, "#1 x\n", 100, 101);
	sketch_samples_at(&sketch, add_function(&sketch, gap, library, "leaf"), 1);
	sketch_finish(&sketch);
	assert_string_equal(shell("$HWPROF script").out,
			    "\\x231 x\\x0a   101     5.000000:    1000000 cpu-clock: \n"
			    "\t            1040 leaf+0x0 (/lib/a.so)\n"
			    "\t               0 [missing frames] ([unknown])\n"
			    "\t            1040 a b;[c] \"d\"\\x0a\\xff+0x0 (/lib/a.so)\n"
			    "\t               0 [truncated] ([unknown])\n\n");
}

TEST(takes_the_filters)
{
	struct sketch sketch = sketch_begin("hwprof.data");

	sketch_samples(&sketch, "main;parse;libc.so!copy", 4);
	sketch_thread(&sketch, "a worker", 100, 101);
	sketch_samples(&sketch, "work", 2);
	sketch_finish(&sketch);
	assert_string_equal(shell("$HWPROF script --tid 101 | " COLLAPSE).out,
			    "a worker;work 2000000\n");
	assert_string_equal(shell("$HWPROF script -S copy --time 0.001, | " COLLAPSE).out,
			    "app;main;parse;copy 3000000\n");
	assert_string_equal(shell("$HWPROF script --charge-to parse -c app | " COLLAPSE).out,
			    "app;main;parse 4000000\n");
	assert_contains(try_shell("$HWPROF script -F comm").err, "--format csv");
}

TEST(collapses_to_the_folded_export)
{
	need_perf_events();
	build_program("shares", "-g");
	shell("$HWPROF record -g ./shares 200");

	const char *stacks = shell("$HWPROF script | " COLLAPSE).out;

	assert_contains(stacks, ";main;sixty");
	assert_string_equal(
		stacks,
		shell("$HWPROF export | sed 's/_\\[[kij]\\]//g' | "
		      "awk '{ weight = $NF; sub(/ [0-9]+$/, \"\"); sum[$0] += weight } "
		      "END { for (key in sum) printf \"%%s %%.0f\\n\", key, sum[key] }' | sort")
			.out);
}

static void record_with_both(const char *options)
{
	shell("perf record -N %1$s -e cpu-clock -c 1000000 -o perf.out ./inlined && "
	      "$HWPROF record %1$s -e cpu-clock -c 1000000 ./inlined",
	      options);
}

TEST(prints_what_perf_prints)
{
	skip_unless("perf record -N -e cpu-clock -o perf.out true >/dev/null 2>&1", "perf record");
	build_program("inlined", "-g -no-pie");

	record_with_both("");

	const char *hottest = shell("$HWPROF script | " WITHOUT_IDS " | " COMMONEST).out;

	assert_contains(hottest, " host+0x");
	assert_contains(shell("perf script -i perf.out | " WITHOUT_IDS).out, hottest);

	record_with_both("--call-graph dwarf");

	const char *theirs = shell("perf script -i perf.out | " WITHOUT_IDS).out;
	const char *caller = shell("$HWPROF script -S host | grep ' main+' | " COMMONEST).out;

	assert_contains(theirs, caller);
	assert_contains(caller, " main+0x");
	assert_contains(theirs, shell("$HWPROF script | sed -n 1p | " WITHOUT_IDS).out);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(addresses_follow_the_mapping_of_their_time),
		IN_SCRATCH(odd_names_and_gaps_keep_the_layout),
		IN_SCRATCH(takes_the_filters),
		IN_SCRATCH(collapses_to_the_folded_export),
		IN_SCRATCH(prints_what_perf_prints),
	};

	return RUN_TESTS(tests, argc, argv);
}
