// JavaScript's frames, from the node on the path and from each $TEST_RUNTIMES/node-*/bin/node.
#include "base/text.h"
#include "tests/support/stacks.h"

#define RECORD "\"$HWPROF\" record -g -e cpu-clock "
#define PROGRAMS "\"$TESTS\"/programs/node/"
#define STACKS " --allow-natives-syntax --min-semi-space-size=64 " PROGRAMS "stacks.js "
// The ring has room for all samples of stacks.js, so a recorder that is held up loses none.
#define EVERY_STACK "-F 2000 -m 32M"
#define CHURN " --allow-natives-syntax --expose-gc --no-compilation-cache " PROGRAMS "churn.js 700 "
#define UNTIL_DONE "until test -e done; do kill -0 $(cat pid) || exit; sleep 0.02; done"
// Waits until the recorder, which is $!, has written a frame of the function %s.
#define UNTIL_NAMED                                                                  \
	"until \"$HWPROF\" script -i hwprof.data* 2>/dev/null | grep -q ' %s '; do " \
	"kill -0 $! || exit; sleep 0.1; done"

static void need_node(void)
{
	need_perf_events();
	need_program("node");
}

// One a line.
static char *other_nodes(void)
{
	need_node();
	skip_unless("ls \"${TEST_RUNTIMES:?}\"/node-*/bin/node", "other nodes in $TEST_RUNTIMES");
	return (char *)shell("ls \"$TEST_RUNTIMES\"/node-*/bin/node").out;
}

// The trace's JavaScript stacks, one a line, each as "name@file:line;name@file:line; samples".
static char *described_stacks(void)
{
	return (char *)shell("\"$HWPROF\" export -o profile.pb.gz && node " PROGRAMS
			     "describe.js profile.pb.gz")
		.out;
}

// Cuts the stack after the function that told of it. False if it has none.
static bool cut_after_work(char *stack)
{
	char *work = strstr(stack, ";spin@") ?: strstr(stack, ";mix@");

	if (work)
		strchr(work + 1, ';')[1] = '\0';
	return work;
}

// No stack may differ from V8's account. Returns the share of those which it told of that were
// seen.
static double compare_with_v8(void)
{
	const char *expected = shell("echo && sort -u expected").out;
	AUTO(free) char *seen = mem_strdup("");
	char *stacks = described_stacks();
	double seen_count = 0;

	for (char *stack; *(stack = strsep(&stacks, "\n"));) {
		// At a function's entry there is no line, and between calls in Maglev's code.
		if (!cut_after_work(stack) || strstr(stack, "[truncated]") ||
		    text_ends_with(stack, ":0;"))
			continue;
		AUTO(free) char *line = mem_printf("\n%s\n", stack);

		if (!strstr(expected, line))
			fail_msg("V8 never had the stack %s", stack);
		if (!strstr(seen, line)) {
			text_append(&seen, "", line);
			seen_count++;
		}
	}
	return seen_count / strtod(shell("sort -u expected | wc -l").out, NULL);
}

// node outlives the recording, so a recorder that is held up by a busy machine loses no names.
static void record_stacks(const char *node, const char *options)
{
	shell("rm -f expected done; " RECORD "%s sh -c '%s" STACKS
	      ">/dev/null 2>errors & echo $! >pid; " UNTIL_DONE
	      "'; status=$?; kill $(cat pid); cat errors >&2; exit $status",
	      options, node);
}

static void assert_stacks_are_as_v8_tells(const char *node)
{
	record_stacks(node, EVERY_STACK);
	assert_between(compare_with_v8(), 1, 1);

	const char *stacks = folded("");

	assert_true(weight_of(stacks, "_start;node::Start;runTier;manyCalls;"
				      "v8::internal::Builtin_JsonStringify;toJSON;spin") > 0);
	assert_true(weight_of(stacks, "spin;tell;v8::internal::Builtin_ErrorCaptureStackTrace") >
		    0);
	assert_lacks(stacks, "spin_[j];Builtins_InterpreterEntryTrampoline");
}

TEST(stacks_are_as_v8_tells)
{
	need_node();
	assert_stacks_are_as_v8_tells("node");
}

TEST(so_they_are_in_other_versions)
{
	char *nodes = other_nodes();

	for (const char *node; *(node = strsep(&nodes, "\n"));)
		assert_stacks_are_as_v8_tells(node);
}

// It takes an eighth as many samples.
TEST(the_unprivileged_sampler_has_the_same_stacks)
{
	need_node();
	need_ptrace();
	record_stacks("node", "--sampler ptrace");
	assert_between(compare_with_v8(), 0.3, 1);
}

TEST(a_running_node_is_attached_to)
{
	need_node();
	need_attaching();
	shell("node" STACKS "go & echo $! >pid; " RECORD EVERY_STACK
	      " -p $! -- sh -c ': >go; " UNTIL_DONE
	      "'; status=$?; kill $(cat pid) && exit $status");
	assert_between(compare_with_v8(), 1, 1);
}

// The recorder is stopped, once it has named the function, until node has gone.
TEST(the_last_samples_keep_their_names)
{
	need_node();
	shell(RECORD
	      "-o hwprof.data node --no-opt --no-sparkplug --min-semi-space-size=64 " PROGRAMS
	      "last.js & " UNTIL_NAMED "; kill -STOP $!; : >stop; "
	      "until grep -qs zombie /proc/$(cat pid)/status; do sleep 0.02; done; "
	      "kill -CONT $!; wait $!",
	      "work");

	const char *stacks = described_stacks();

	assert_contains(stacks, "step@last.js:16;work@last.js:");
	assert_lacks(stacks, "step@last.js:16;[unknown]");
}

// A program that calls gc() has names only in scripts that the recorder saw before the sample. So
// node begins when the recorder has seen churn.js, however long that takes, and outlives it.
static void record_churn(const char *node)
{
	shell("rm -f go done hwprof.data*; " RECORD "-F 2000 -o hwprof.data sh -c '%s" CHURN
	      ">/dev/null 2>errors & echo $! >pid; " UNTIL_DONE "' & "
	      "trap 'kill $(cat pid); cat errors >&2' EXIT; " UNTIL_NAMED "; : >go; wait $!",
	      node, "waitForGo");
}

// Each function is as many frames deeper than the first as its name says.
static void assert_collected_code_lends_no_names(const char *node)
{
	record_churn(node);

	char *stacks = described_stacks();
	long first_depth = -1;

	assert_contains(stacks, ";nest@");
	for (const char *stack; *(stack = strsep(&stacks, "\n"));) {
		const char *made = strstr(stack, ";made"), *nest = strstr(stack, ";nest@");
		long depth = 0;

		if (!made || !nest || strstr(stack, "[truncated]"))
			continue;
		for (const char *at = stack; at < made; at++)
			depth += *at == ';';
		depth -= strtol(made + strlen(";made"), NULL, 10);
		if (first_depth >= 0 && depth != first_depth)
			fail_msg("a function has another's name in %s", stack);
		first_depth = depth;
	}
}

TEST(collected_code_lends_no_names)
{
	need_node();
	assert_collected_code_lends_no_names("node");
}

TEST(nor_does_it_in_other_versions)
{
	char *nodes = other_nodes();

	for (const char *node; *(node = strsep(&nodes, "\n"));)
		assert_collected_code_lends_no_names(node);
}

TEST(a_frame_that_a_perf_map_names_shows_once)
{
	need_node();
	record_stacks("node --perf-basic-prof --interpreted-frames-native-stack", "");
	shell("rm -f /tmp/perf-$(cat pid).map");

	const char *names =
		shell("\"$HWPROF\" export --format folded | grep -o '[^;]*runTier[^;]*;.*' | "
		      "sed 's/[^;]*runTier[^ ;]* [^;]*;/from the map;/' | sort -u")
			.out;

	assert_contains(names, "from the map;");
	assert_lacks(names, "runTier");
}

static const char *record_imitation(int major, int minor)
{
	build_program("v8_version",
		      until_test_ends(mem_printf("-static -DMAJOR=%d -DMINOR=%d", major, minor)));

	const char *messages = shell(RECORD "sh -c './v8_version; ./v8_version'").err;
	const char *note = strstr(messages, "has only native frames");

	assert_non_null(note);
	assert_lacks(note + 1, "has only native frames");
	assert_between(share_of(folded(""), "_start;main"), 0.5, 1);
	return note;
}

TEST(an_unknown_v8_has_native_frames_and_one_note)
{
	need_perf_events();
	assert_contains(record_imitation(99, 1), "V8 99.1");
	assert_contains(record_imitation(11, 3), "lacks the symbol v8dbg_");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(stacks_are_as_v8_tells),
		IN_SCRATCH(so_they_are_in_other_versions),
		IN_SCRATCH(the_unprivileged_sampler_has_the_same_stacks),
		IN_SCRATCH(a_running_node_is_attached_to),
		IN_SCRATCH(the_last_samples_keep_their_names),
		IN_SCRATCH(collected_code_lends_no_names),
		IN_SCRATCH(nor_does_it_in_other_versions),
		IN_SCRATCH(a_frame_that_a_perf_map_names_shows_once),
		IN_SCRATCH(an_unknown_v8_has_native_frames_and_one_note),
	};

	return RUN_TESTS(tests, argc, argv);
}
