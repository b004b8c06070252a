// Programs with known answers: one test for each tests/cases/*/case.json, or for each of its
// variants. tests/cases/README.md describes that file.
#include <glob.h>
#include <jansson.h>
#include <unistd.h>

#include "base/text.h"
#include "tests/support/stacks.h"

struct sampler {
	const char *prefix; // Of its tests' names.
	const char *record; // The command.
	void (*need)(void);
	bool sees_kernel;
	bool reads_whole_stack;
	const char *only; // The cases to run, with a space around each; NULL for all.
	double slack; // Widens each share, for a sampler that takes fewer samples.
};

static const struct sampler samplers[] = {
	{ .prefix = "",
	  .record = "\"$HWPROF\" record -g",
	  .need = need_perf_events,
	  .sees_kernel = true },
	{ .prefix = "ptrace-",
	  // Its timers fire only at the kernel's tick, which a thread that shares a CPU can keep
	  // missing. Without the right to raise its priority, nice only prints a warning.
	  .record = "nice -n -15 \"$HWPROF\" record -g --sampler ptrace",
	  .need = need_ptrace,
	  .reads_whole_stack = true,
	  .slack = 0.07,
	  // The samplers share the unwinder, so these are the cases in which they differ.
	  .only = " clone dlopen-reuse exec-from-thread fork fork-exec jit-perf-map "
		  "main-exits-first mount-namespace sigaltstack signal stack-300k stack-hole "
		  "static threads-named two-callers " },
};

struct case_run {
	char *name, *folder;
	json_t *description;
	const json_t *variant; // Or NULL.
	const struct sampler *sampler;
	void *scratch;
};

typedef VECTOR(struct case_run) case_run_list;
typedef VECTOR(const char *) name_list;

struct pattern {
	name_list frames; // From root to leaf.
	const char *thread; // Or NULL for any.
	bool is_adjacent;
};

static const char *text_of(const json_t *object, const char *key, const char *otherwise)
{
	const char *text = json_string_value(json_object_get(object, key));

	return text ? text : otherwise;
}

static bool is_set(const json_t *object, const char *key)
{
	return json_is_true(json_object_get(object, key));
}

// Drops the parts of a name that vary: V8's tier and location, and glibc's prefixes.
static const char *plain_name(char *frame)
{
	char *suffix = strstr(frame, "_[");

	if (suffix)
		*suffix = '\0';
	if (text_starts_with(frame, "JS:") || text_starts_with(frame, "LazyCompile:") ||
	    text_starts_with(frame, "Function:")) {
		frame = strchr(frame, ':') + 1;
		frame += strspn(frame, "*~^+");
		return strsep(&frame, " ");
	}
	const char *bare = frame + strspn(frame, "_");

	if (text_starts_with(frame, "__kernel_")) // The vDSO, on aarch64.
		return frame + strlen("__kernel_");
	if (text_starts_with(bare, "GI_"))
		bare += strspn(bare, "GI_");
	return strcmp(bare, "clock_gettime") == 0 ? bare : frame;
}

static bool matches_from(const struct pattern *pattern, const name_list *stack, size_t start)
{
	size_t found = 0;

	for (size_t i = start; i < stack->count && found < pattern->frames.count; i++) {
		if (strcmp(stack->items[i], pattern->frames.items[found]) == 0)
			found++;
		else if (pattern->is_adjacent || !found)
			return false;
	}
	return found == pattern->frames.count;
}

static bool matches(const struct pattern *pattern, char *line)
{
	SCOPED(vector_free) name_list stack = { 0 };
	const char *thread = strsep(&line, ";");

	if (pattern->thread && strcmp(thread, pattern->thread) != 0)
		return false;
	while (line)
		vector_push(&stack, plain_name(strsep(&line, ";")));
	for (size_t start = 0; start < stack.count; start++) {
		if (matches_from(pattern, &stack, start))
			return true;
	}
	return false;
}

static double share_matching(const char *stacks, const struct pattern *pattern)
{
	AUTO(free) char *copy = mem_strdup(stacks);
	double weight = 0;

	for (char *rest = copy; rest && *rest;) {
		char *line = strsep(&rest, "\n"), *space = strrchr(line, ' ');

		*space = '\0';
		weight += matches(pattern, line) ? strtod(space + 1, NULL) : 0;
	}
	return weight / weight_of(stacks, "");
}

// A frame is a name, or a name and how many times it repeats.
static void add_frames(const json_t *frame, name_list *out)
{
	bool repeats = json_is_array(frame);
	json_int_t count = repeats ? json_integer_value(json_array_get(frame, 1)) : 1;

	while (count--)
		vector_push(out, json_string_value(repeats ? json_array_get(frame, 0) : frame));
}

static void check_share(const struct case_run *case_run, const char *stacks, const json_t *expected,
			bool is_truncated)
{
	const json_t *frames = json_object_get(expected, "frames");
	const json_t *range = json_object_get(expected, "share");
	double low = json_number_value(json_array_get(range, 0));
	double high = json_number_value(json_array_get(range, 1));
	double slack = low > 0 ? case_run->sampler->slack : 0;
	struct pattern pattern = { .thread = text_of(expected, "thread", NULL),
				   .is_adjacent = is_set(expected, "adjacent") };
	// Of a truncated stack, only the leaf has to be there.
	bool leaf_only = is_truncated && low > 0;

	for (size_t i = leaf_only ? json_array_size(frames) - 1 : 0; i < json_array_size(frames);
	     i++)
		add_frames(json_array_get(frames, i), &pattern.frames);

	double found = share_matching(stacks, &pattern);

	vector_free(&pattern.frames);
	if (!(found >= low - slack && (leaf_only || found <= high + slack))) {
		fputs(stacks, stderr); // cmocka cuts long messages short.
		fail_msg("a share of %.3f for %s", found,
			 (char *)until_test_ends(json_dumps(expected, JSON_REAL_PRECISION(3))));
	}
}

static void check_stacks(const struct case_run *case_run, const char *stacks)
{
	bool is_truncated = is_set(case_run->description, "beyond_copy") &&
			    !case_run->sampler->reads_whole_stack &&
			    share_of(stacks, "[truncated]") >= 0.9;
	const json_t *forbidden = json_object_get(case_run->description, "forbid");
	const json_t *expected = json_object_get(case_run->description, "expect");

	for (size_t i = 0; i < json_array_size(forbidden); i++) {
		const char *name = json_string_value(json_array_get(forbidden, i));

		if (weight_of(stacks, name) > 0)
			fail_msg("the false frame %s in:\n%s", name, stacks);
	}
	assert_true(json_array_size(expected) > 0);
	for (size_t i = 0; i < json_array_size(expected); i++)
		check_share(case_run, stacks, json_array_get(expected, i), is_truncated);
}

static void need_programs(const json_t *object)
{
	const json_t *names = json_object_get(object, "needs");

	for (size_t i = 0; i < json_array_size(names); i++)
		need_program(json_string_value(json_array_get(names, i)));
}

static void need_all(const struct case_run *case_run)
{
	const char *machine = text_of(case_run->variant, "machine",
				      text_of(case_run->description, "machine", NULL));

	case_run->sampler->need();
	need_programs(case_run->description);
	need_programs(case_run->variant);
	if (machine)
		skip_unless(until_test_ends(mem_printf("test $(uname -m) = %s", machine)), machine);
	if (is_set(case_run->description, "root"))
		skip_unless("unshare -m true", "root");
	if (is_set(case_run->description, "libc_symbols"))
		skip_unless("test -d /usr/share/doc/libc6-dbg || dpkg -s libc6-dbg", "libc6-dbg");
	if (is_set(case_run->description, "kernel")) {
		skip_if(!case_run->sampler->sees_kernel, "kernel samples");
		need_kernel_samples();
	}
}

static void run_case(void **state)
{
	const struct case_run *case_run = *state;
	const char *probe = text_of(case_run->description, "works_if", "true");

	need_all(case_run);
	// A case writes in its own folder only, but may use the sources in others.
	shell("mkdir cases && ln -s \"$TESTS\"/cases/* cases && ln -s \"$TESTS/programs\" . && "
	      "rm %s && cp -R \"$TESTS/%s\" cases",
	      case_run->folder, case_run->folder);
	assert_int_equal(chdir(case_run->folder), 0);
	shell("WITH='%s'; %s", text_of(case_run->variant, "with", ""),
	      text_of(case_run->description, "build", "true"));
	skip_unless(probe, "a kernel that runs this program");
	shell("%s %s -- %s", case_run->sampler->record,
	      text_of(case_run->description, "options", ""),
	      text_of(case_run->description, "run", "false"));
	shell("%s", text_of(case_run->description, "after", "true"));
	check_stacks(case_run, folded("hwprof.data"));
}

static int enter(void **state)
{
	return scratch_enter(&((struct case_run *)*state)->scratch);
}

static int leave(void **state)
{
	return scratch_leave(&((struct case_run *)*state)->scratch);
}

static void add_runs(const char *path, json_t *description, const char *variant, case_run_list *out)
{
	const char *name = path + strlen("tests/cases/");
	int length = strcspn(name, "/");
	AUTO(free) char *word = mem_printf(" %.*s ", length, name);

	for (size_t i = 0; i < ARRAY_SIZE(samplers); i++) {
		if (samplers[i].only && !strstr(samplers[i].only, word))
			continue;
		struct case_run case_run = {
			.name = mem_printf("%s%.*s%s%s", samplers[i].prefix, length, name,
					   *variant ? "/" : "", variant),
			.folder = mem_printf("cases/%.*s", length, name),
			.description = json_incref(description),
			.variant =
				json_object_get(json_object_get(description, "variants"), variant),
			.sampler = &samplers[i],
		};

		vector_push(out, case_run);
	}
}

static void add_case(const char *path, case_run_list *out)
{
	json_error_t error;
	json_t *description = json_load_file(path, JSON_REJECT_DUPLICATES, &error);
	json_t *variants = json_object_get(description, "variants");

	if (!description)
		fail_msg("%s:%d: %s", path, error.line, error.text);
	if (!variants)
		add_runs(path, description, "", out);
	for (void *at = json_object_iter(variants); at; at = json_object_iter_next(variants, at))
		add_runs(path, description, json_object_iter_key(at), out);
	json_decref(description);
}

int main(int argc, char **argv)
{
	SCOPED(vector_free) case_run_list runs = { 0 };
	SCOPED(vector_free) VECTOR(struct CMUnitTest) tests = { 0 };
	glob_t paths;

	harness_start(argc, argv);
	assert_int_equal(glob("tests/cases/*/case.json", 0, NULL, &paths), 0);
	for (size_t i = 0; i < paths.gl_pathc; i++)
		add_case(paths.gl_pathv[i], &runs);
	globfree(&paths);
	vector_each (case_run, &runs)
		vector_push(&tests, (struct CMUnitTest){ case_run->name, run_case, enter, leave,
							 case_run });

	// cmocka's macros take only arrays of a fixed size.
	int failures = _cmocka_run_group_tests(__FILE__, tests.items, tests.count, NULL, NULL);

	vector_each (case_run, &runs) {
		free(case_run->name);
		free(case_run->folder);
		json_decref(case_run->description);
	}
	return failures;
}
