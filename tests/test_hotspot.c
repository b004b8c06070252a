// Java's frames, from real JVMs: the one on the path, and each $TEST_RUNTIMES/java-*/bin/java.
#include <fcntl.h>

#include "base/file.h"
#include "base/text.h"
#include "format/reader.h"
#include "tests/support/stacks.h"

#define RECORD "\"$HWPROF\" record -g "
#define QUIET " -XX:CompileCommand=quiet "
#define STACKS QUIET "-XX:CompileCommand=exclude,Stacks::interpreted Linger Stacks "

static void compile(const char *class)
{
	need_program("javac");
	shell("javac -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC --release 11 -d . "
	      "\"$TESTS/programs/%s.java\" \"$TESTS/programs/Linger.java\"",
	      class);
}

static void compile_stacks(void)
{
	compile("Stacks");
	need_program("cc");
	shell("jdk=$(dirname \"$(realpath \"$(command -v javac)\")\")/.. && "
	      "cc -O2 -shared -fPIC -I\"$jdk/include\" -I\"$jdk/include/linux\" -o libstacks.so "
	      "\"$TESTS/programs/stacks_jni.c\"");
}

// The arguments run Linger. `meanwhile` is a command, with the recorder's pid in $!.
static struct outcome record_with(const char *options, const char *java, const char *arguments,
				  const char *meanwhile)
{
	return shell(RECORD "%s sh -c '\"%s\" %s & until test -e done; do kill -0 $! || exit; "
			    "sleep 0.1; done' & %s; wait $!; status=$?; rm done; exit $status",
		     options, java, arguments, meanwhile);
}

static struct outcome record(const char *java, const char *arguments)
{
	return record_with("-F 4000", java, arguments, "true");
}

// One a line.
static char *other_javas(void)
{
	skip_unless("ls \"${TEST_RUNTIMES:?}\"/java-*/bin/java", "other JVMs in $TEST_RUNTIMES");
	return (char *)shell("ls \"$TEST_RUNTIMES\"/java-*/bin/java").out;
}

// A stack as Stacks.java writes it: only that program's methods, each with its line.
struct own_stack {
	const char *frames;
	bool is_complete; // And every one of Java's frames has a name.
};

struct own_stacks {
	VECTOR(const char *) functions, locations; // By id; "" for the unknown one, or NULL.
	VECTOR(struct own_stack) stacks, samples;
	uint32_t java;
};

static const char *own_name(const struct own_stacks *own, const struct trace_function *function)
{
	const char *name = function->name ?: "";
	bool is_own = text_starts_with(name, "Stacks") && !strstr(name, "$$Lambda");

	return function->object == own->java && (is_own || !*name)
		       ? until_test_ends(mem_strdup(name))
		       : NULL;
}

static struct own_stack extend(struct own_stacks *own, const struct trace_stack *row)
{
	struct own_stack stack = row->parent < FIRST_STACK_ID
					 ? (struct own_stack){ "", row->parent == ROOT_COMPLETE }
					 : *vector_slot(&own->stacks, row->parent);
	const char *frame = row->location ? *vector_slot(&own->locations, row->location) : "";

	if (frame && *frame)
		stack.frames = until_test_ends(mem_printf("%s%s;", stack.frames, frame));
	stack.is_complete &= !frame || *frame;
	return stack;
}

static void add_row(struct own_stacks *own, const struct trace_chunk *chunk, uint32_t i)
{
	uint32_t id = chunk->first_id + i;

	if (chunk->table == TRACE_OBJECTS && chunk->objects[i].kind == OBJECT_SCRIPT) {
		own->java = id;
	} else if (chunk->table == TRACE_FUNCTIONS) {
		*vector_slot(&own->functions, id) = own_name(own, &chunk->functions[i]);
	} else if (chunk->table == TRACE_LOCATIONS) {
		const char *name = *vector_slot(&own->functions, chunk->locations[i].function);
		unsigned line = chunk->locations[i].offset;

		*vector_slot(&own->locations, id) =
			name && *name ? until_test_ends(mem_printf("%s:%u", name, line)) : name;
	} else if (chunk->table == TRACE_STACKS) {
		struct own_stack stack = extend(own, &chunk->stacks[i]);

		*vector_slot(&own->stacks, id) = stack;
	} else if (chunk->table == TRACE_SAMPLES && chunk->samples[i].stack >= FIRST_STACK_ID) {
		vector_push(&own->samples, *vector_slot(&own->stacks, chunk->samples[i].stack));
	}
}

static struct own_stacks read_own_stacks(void)
{
	SCOPED(fd_close) int fd = open("hwprof.data", O_RDONLY | O_CLOEXEC);
	AUTO(reader_close) struct reader *reader = NULL;
	const struct trace_chunk *chunk;
	struct own_stacks own = { 0 };

	assert_no_error(reader_open(fd, &reader));
	for (assert_no_error(reader_next(reader, &chunk)); chunk;
	     assert_no_error(reader_next(reader, &chunk))) {
		for (uint32_t i = 0; i < chunk->count; i++)
			add_row(&own, chunk, i);
	}
	vector_free(&own.functions);
	vector_free(&own.locations);
	vector_free(&own.stacks);
	until_test_ends(own.samples.items);
	return own;
}

// Java notes a stack only at its deepest call, so the innermost method may be at any line.
static void assert_is_expected(const char *frames, const char *expected)
{
	const char *note = strstr(frames, ";Stacks.note:") ?: strstr(frames, ";Stacks.lambda$note");
	const char *last_line =
		memrchr(frames, ':', note ? (size_t)(note - frames) : strlen(frames));
	AUTO(free) char *start = mem_printf("\n%.*s", (int)(last_line + 1 - frames), frames);

	if (!strstr(expected, start))
		fail_msg("%s is none of these:%s", frames, expected);
}

static void assert_as_java_reports(void)
{
	const char *expected = shell("echo; cat expected.txt").out;
	struct own_stacks own = read_own_stacks();
	double count = 0, complete = 0;

	vector_each (sample, &own.samples) {
		if (!*sample->frames)
			continue;
		count++;
		complete += sample->is_complete;
		if (sample->is_complete && strstr(sample->frames, "Stacks.round"))
			assert_is_expected(sample->frames, expected);
	}
	assert_true(count >= 100);
	assert_between(complete / count, 0.97, 1);
}

static void assert_has_every_kind_of_call(void)
{
	static const char *const calls[] = {
		"Stacks.dispatch;Stacks$Square.area",
		"Stacks.outer;Stacks.inner;Stacks.leaf",
		"Stacks.recurse;Stacks.recurse;Stacks.recurse;Stacks.leaf",
		"Stacks.interpreted;Stacks.wide;Stacks.leaf",
		"Stacks.intrinsics;java.lang.String.indexOf",
		"Stacks.intoC;Java_Stacks_intoC;Stacks.fromC;Stacks.leaf",
		"Stacks$$Lambda.applyAsLong;Stacks.leaf",
	};
	const char *stacks = folded("--no-inline");

	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		if (!weight_of(stacks, calls[i]))
			fail_msg("no stack has %s", calls[i]);
	}
	// The stub's name depends on the CPU. The digest, which comes next, copies little.
	const char *copies = shell("\"$HWPROF\" export --format folded --weight period --no-inline "
				   "--focus Stacks.intrinsics | grep byte_disjoint_arraycopy")
				     .out;

	assert_between(share_of(copies, "java.security.MessageDigest.update"), 0, 0.05);
}

TEST(compiled_stacks_are_as_java_reports)
{
	need_perf_events();
	compile_stacks();
	record("java", STACKS "700");
	assert_as_java_reports();
	assert_has_every_kind_of_call();
	assert_true(weight_of(folded(""), "start_thread;CompileBroker::compiler_thread_loop") > 0);

	// Every call is then a real one, with a prologue and an epilogue.
	record("java", "-XX:TieredStopAtLevel=1 -XX:-Inline" STACKS "500");
	assert_as_java_reports();
}

TEST(interpreted_stacks_are_as_java_reports)
{
	need_perf_events();
	compile_stacks();
	record("java", "-Xint" STACKS "500");
	assert_as_java_reports();
	assert_lacks(folded("--focus Stacks.round"), ";Interpreter_[j]");
	assert_true(weight_of(folded("--interpreter-frames"), "Stacks.round;Interpreter") > 0);
	assert_contains(shell("\"$HWPROF\" report --sort srcline --focus Stacks.leaf").out,
			"Stacks.java:40");
}

TEST(the_unprivileged_sampler_has_the_same_stacks)
{
	need_ptrace();
	compile_stacks();
	record_with("--sampler ptrace", "java", STACKS "1200", "true");
	assert_as_java_reports();
}

TEST(other_versions_have_the_same_stacks)
{
	char *javas = other_javas();

	need_perf_events();
	compile_stacks();
	for (const char *java; *(java = strsep(&javas, "\n"));) {
		unsigned version =
			strtoul(strchr(shell("\"%s\" --version", java).out, ' '), NULL, 10);

		print_message("%s\n", java);
		record(java, STACKS "700");
		assert_as_java_reports();
		assert_has_every_kind_of_call();
		if (version < 21)
			continue;
		record(java, STACKS "500 virtual");
		assert_as_java_reports();
		assert_true(weight_of(folded(""), "start_thread;java.lang.VirtualThread.run;"
						  "Stacks.round") > 0);
	}
}

// The recorder is stopped now and then, so that it reads the JVM long after the samples.
static void assert_unloaded_classes_lend_no_names(const char *java)
{
	static const char *const names[][2] = { { "red", "Red" },
						{ "tan", "Tan" },
						{ "sky", "Sky" } };

	record_with("", java, "-Xbatch -Xmx32m Linger Changing unload",
		    "while sleep 0.1 && test ! -e done && kill -STOP $!; do sleep 0.1; kill -CONT "
		    "$!; done");

	const char *stacks = folded("");
	double named = 0;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(names); j++) {
			AUTO(free)
			char *call = mem_printf("Changing.%s;Changing$%s.applyAsLong", names[i][0],
						names[j][1]);

			if (i != j && weight_of(stacks, call))
				fail_msg("false call: %s", call);
			named += weight_of(stacks, call);
		}
	}
	assert_true(named > 0);
}

TEST(unloaded_classes_lend_no_names)
{
	need_perf_events();
	compile("Changing");
	assert_unloaded_classes_lend_no_names("java");
}

TEST(nor_do_they_in_other_versions)
{
	char *javas = other_javas();

	need_perf_events();
	compile("Changing");
	for (const char *java; *(java = strsep(&javas, "\n"));)
		assert_unloaded_classes_lend_no_names(java);
}

static double complete_share(const char *function)
{
	AUTO(free) char *options = mem_printf("--focus '%s'", function);

	return share_of(folded(options), "start_thread;Changing.main");
}

TEST(frames_are_followed_while_they_are_deoptimised_or_thrown_away)
{
	need_perf_events();
	compile("Changing");
	assert_contains(
		record("java",
		       "-Xbatch -XX:-TieredCompilation -XX:+PrintCompilation" QUIET
		       "-XX:CompileCommand=dontinline,Changing::spoil Linger Changing deoptimise")
			.out,
		"Changing::hopeful (13 bytes)   made not entrant");
	assert_between(share_of(folded("--focus applyAsLong"),
				"Changing.main;Changing.hopeful;Changing.inlined;Changing.spoil"),
		       0.97, 1);

	record("java", "Linger Changing throw");
	assert_between(complete_share("Changing.fall|exception_handler"), 0.97, 1);
}

static void attach(const char *options)
{
	shell("java Changing serve & until test -e serving; do kill -0 $! || exit; sleep 0.05; "
	      "done; " RECORD
	      "%s -p $! --duration 0.7; status=$?; rm serving; wait $! && exit $status",
	      options);
}

TEST(a_running_jvm_is_attached_to)
{
	need_perf_events();
	need_attaching();
	compile("Changing");
	attach("--off-cpu");
	assert_between(share_of(folded("--event cpu-clock --focus applyAsLong"),
				"start_thread;Changing.main;Changing.serve;Changing.repeat"),
		       0.97, 1);
	assert_true(weight_of(folded("--event off-cpu"), "Changing.rest;java.lang.Thread.sleep") >
		    0);

	attach("--sampler ptrace");
	assert_between(complete_share("applyAsLong"), 0.97, 1);
}

TEST(compiled_methods_are_named_without_stacks)
{
	need_perf_events();
	compile("Hot");
	shell("\"$HWPROF\" record -e cpu-clock java Hot 2000");
	assert_between(share_of(folded(""), "Hot.leaf"), 0.3, 1);
}

// Runs Hot on a copy of the JVM's library in which one text is replaced by another.
static const char *record_altered(const char *substitution)
{
	shell("jdk=$(dirname \"$(realpath \"$(command -v java)\")\")/.. && rm -rf jdk && "
	      "cp -rs \"$jdk\" jdk && cp --remove-destination \"$jdk/bin/java\" jdk/bin && "
	      "LC_ALL=C sed -i -E '%s' jdk/lib/server/libjvm.so",
	      substitution);
	return record("jdk/bin/java", "Linger Hot 500").err;
}

static void assert_one_note(const char *messages, const char *note)
{
	assert_contains(messages, note);
	assert_lacks(strstr(messages, note) + 1, note);
	assert_lacks(folded(""), "Hot.");
	assert_true(weight_of(folded(""), "start_thread;JavaMain") > 0);
}

TEST(an_unknown_jvm_has_native_frames_and_a_note)
{
	need_perf_events();
	compile("Hot");
	assert_one_note(record_altered("s/ JRE \\([0-9]{2}/ JRE (99/"),
			"has only native frames: it is Java 99");
	assert_one_note(record_altered("s/_orig_pc_offset/_orig_pc_absent/"),
			"does not describe its nmethod::_orig_pc_offset");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(compiled_stacks_are_as_java_reports),
		IN_SCRATCH(interpreted_stacks_are_as_java_reports),
		IN_SCRATCH(the_unprivileged_sampler_has_the_same_stacks),
		IN_SCRATCH(other_versions_have_the_same_stacks),
		IN_SCRATCH(unloaded_classes_lend_no_names),
		IN_SCRATCH(nor_do_they_in_other_versions),
		IN_SCRATCH(frames_are_followed_while_they_are_deoptimised_or_thrown_away),
		IN_SCRATCH(a_running_jvm_is_attached_to),
		IN_SCRATCH(compiled_methods_are_named_without_stacks),
		IN_SCRATCH(an_unknown_jvm_has_native_frames_and_a_note),
	};

	return RUN_TESTS(tests, argc, argv);
}
