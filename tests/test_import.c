// perf.data files: perf's own, public ones, and ones that are made here to be old or damaged.
#include <fcntl.h>
#include <glob.h>
#include <linux/perf_event.h>

#include "base/file.h"
#include "record/sources/import/import.h"
#include "tests/support/sketch.h"
#include "tests/support/stacks.h"

#define PERF_RECORD "HOME=$PWD perf record -q -e cpu-clock -F 997 "

static void prepare(void)
{
	need_perf_events();
	skip_unless("perf --version", "perf");
	build_program("shares", "");
}

static void assert_shares(const char *options)
{
	const char *stacks = folded(options);

	assert_between(share_of(stacks, "shares;_start;main;sixty"), 0.54, 0.66);
	assert_between(share_of(stacks, "shares;thirty"), 0.24, 0.36);
}

// The addresses of the next sample in a script's output, and whether its stack reaches `_start`.
static const char *next_stack(char **script, bool *is_complete)
{
	const char *addresses = "";

	strsep(script, "\n");
	for (const char *line; (line = strsep(script, "\n")) && *line;) {
		addresses =
			until_test_ends(mem_printf("%s %llx", addresses, strtoull(line, NULL, 16)));
		*is_complete = strstr(line, " _start+") != NULL;
	}
	return addresses;
}

TEST(perfs_raw_stacks_unwind_as_perf_unwinds_them)
{
	size_t complete = 0, same = 0;

	prepare();
	shell("cc -O2 -o wordfreq \"$TESTS/../demo/wordfreq.c\" && " PERF_RECORD
	      "--call-graph dwarf ./wordfreq");
	char *theirs = (char *)shell("HOME=$PWD perf script --no-inline").out;
	char *ours = (char *)shell("\"$HWPROF\" script --no-inline perf.data").out;

	while (theirs && *theirs) {
		bool is_complete = false, unused;
		const char *expected = next_stack(&theirs, &is_complete),
			   *found = next_stack(&ours, &unused);

		complete += is_complete;
		same += is_complete && strcmp(expected, found) == 0;
	}
	print_message("%zu of perf's %zu complete stacks agree\n", same, complete);
	assert_true(complete > 100);
	assert_between((double)same / complete, 0.99, 1);
	assert_string_equal(ours, "");
}

TEST(files_pipes_and_compression_give_the_same_shares)
{
	prepare();
	shell(PERF_RECORD "--call-graph dwarf -z ./shares 1000");
	assert_shares("perf.data");
	shell(PERF_RECORD
	      "--call-graph dwarf -o - ./shares 1000 | tee piped | \"$HWPROF\" import - -o trace");
	assert_shares("trace");
	assert_shares("piped");
	assert_shares("- < piped");
	assert_contains(shell("cat piped | \"$HWPROF\" info -").out, "perf.data");
	assert_contains(shell("\"$HWPROF\" diff perf.data trace").out, "sixty");
}

TEST(a_rebuilt_binary_gives_no_names_unless_perf_kept_a_copy)
{
	prepare();
	shell(PERF_RECORD "--call-graph dwarf ./shares 1000 && " PERF_RECORD
			  "-B -N -o bare ./shares 100");
	assert_contains(folded("bare"), "sixty");
	shell("mkdir -p \"image$PWD\" && cp shares \"image$PWD\"");
	build_program("shares", "-O1 -Dsixty=decoy");
	assert_lacks(folded("bare"), "decoy");
	assert_lacks(folded("perf.data"), "decoy");
	assert_shares("--symfs image perf.data");
	assert_contains(shell("HOME=$PWD \"$HWPROF\" report perf.data").out, "sixty");
}

TEST(a_recording_whose_perf_was_killed_is_read_as_far_as_it_goes)
{
	prepare();
	try_shell(PERF_RECORD "--call-graph dwarf sh -c './shares; kill -KILL $PPID'");
	assert_between(share_of(folded("perf.data"), "_start;main;sixty"), 0.4, 0.8);
	assert_contains(shell("\"$HWPROF\" report perf.data").err, "unfinished");
}

TEST(a_groups_values_become_an_event_each)
{
	prepare();
	shell("perf record -q -N -e '{cpu-clock,page-faults}:S' dd if=/dev/zero of=/dev/null "
	      "bs=64M count=1");
	json_t *events = json_object_get(hwprof_json("report perf.data"), "events");

	assert_int_equal(json_array_size(events), 2);
	assert_true(json_member(json_array_get(events, 1), "period") > 30);
}

static void append_words(byte_buffer *out, const uint64_t *words, size_t count)
{
	buffer_append(out, words, count * sizeof(*words));
}

#define APPEND(out, ...) \
	append_words(out, (uint64_t[]){ __VA_ARGS__ }, ARRAY_SIZE(((uint64_t[]){ __VA_ARGS__ })))

static uint64_t header_of(uint32_t type, uint16_t misc, uint64_t size)
{
	return type | (uint64_t)misc << 32 | size << 48;
}

static uint64_t word_of(const char *text)
{
	uint64_t word = 0;

	memcpy(&word, text, strnlen(text, sizeof(word)));
	return word;
}

// A pipe from another machine with the oldest attributes. Its sample precedes the mapping that it
// needs in the file, but not in time, and that mapping names a file that this machine has too.
static struct bytes old_recording(void)
{
	uint64_t type =
		PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_BRANCH_STACK;
	uint64_t task = UINT64_C(7) << 32 | 7, sample_id_all = 1 << 18;
	byte_buffer out = { 0 };

	APPEND(&out, word_of("PERFILE2"), 16);
	APPEND(&out, header_of(64, 0, 72), (uint64_t)PERF_ATTR_SIZE_VER0 << 32, 0, 1000, type, 0,
	       sample_id_all, 0, 0);
	APPEND(&out, header_of(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, 40), 0x15000, task, 30,
	       0);
	APPEND(&out, header_of(200, 0, 16), 0);
	APPEND(&out, header_of(PERF_RECORD_MMAP, PERF_RECORD_MISC_USER, 64), task, 0x10000, 0x10000,
	       0, word_of("/bin/sh"), task, 20);
	APPEND(&out, header_of(PERF_RECORD_COMM, 0, 40), task, word_of("late"), task, 40);
	until_test_ends(out.items);
	return buffer_bytes(&out);
}

TEST(an_old_foreign_file_is_ordered_and_takes_no_local_names)
{
	write_whole("old", old_recording());
	assert_string_equal(folded("old"), "late;[unknown] 1000\n");
	assert_string_equal(report_rows("old", "dso", "period"), "sh=1000");
}

TEST(what_cannot_be_read_is_refused_by_name)
{
	assert_contains(try_shell("printf '2ELIFREP%%200s' | \"$HWPROF\" report -").err,
			"big-endian");
	assert_contains(try_shell("printf 'PERFFILE%%200s' | \"$HWPROF\" report -").err,
			"first format");
	assert_contains(try_shell("printf 'PERFILE2hhh' | \"$HWPROF\" report -").err,
			"within its header");
	assert_contains(try_shell("echo text > text; \"$HWPROF\" import text").err,
			"not a perf.data file");
	shell("test ! -e hwprof.data");
}

static void damage_and_import(struct bytes original, int trials)
{
	SCOPED(fd_close) int sink = open("/dev/null", O_WRONLY);
	uint64_t seed = 7, read = 0, refused = 0;

	for (int trial = 0; trial < trials; trial++) {
		AUTO(free) uint8_t *copy = mem_copy(original.data, original.size);
		struct run_totals totals = { 0 };

		for (int flips = trial % 8; flips >= 0; flips--)
			copy[random_next(&seed) % (flips % 2 ? 200 : original.size)] =
				random_next(&seed) >> (trial % 3 ? 0 : 63);
		write_whole("damaged",
			    (struct bytes){ copy, trial % 5 ? original.size
							    : random_next(&seed) % original.size });
		SCOPED(fd_close) int fd = open("damaged", O_RDONLY);
		AUTO(error_free)
		struct error *err = import_perf_data(fd, sink, NULL, NULL, &totals);

		read += totals.samples > 0;
		refused += err != NULL;
	}
	assert_true(read > 0 && refused > 0);
}

TEST(damage_is_survived)
{
	damage_and_import(old_recording(), 2000);
	prepare();
	shell(PERF_RECORD "-N --all-user --call-graph dwarf,512 -z ./shares 20");
	damage_and_import(read_whole("perf.data"), 200);
}

static void assert_rows(const json_t *ours, const json_t *expected)
{
	const json_t *rows = json_object_get(ours, "rows");
	size_t matched = 0;

	for (size_t i = 0; i < json_array_size(rows); i++) {
		const json_t *row = json_array_get(rows, i);
		const json_t *pair =
			json_object_get(expected, json_string_value(json_object_get(row, "dso")));

		assert_int_equal(json_member(row, "samples"),
				 json_integer_value(json_array_get(pair, 0)));
		assert_int_equal(json_member(row, "period"),
				 json_integer_value(json_array_get(pair, 1)));
		matched += pair != NULL;
	}
	assert_int_equal(matched, json_object_size(expected));
}

// perf lists a hybrid CPU's event once for each kind of core, and hwprof once in all. No public
// recording has samples on its efficiency cores, so there is nothing to add up.
static void drop_efficiency_cores(json_t *events)
{
	for (size_t i = json_array_size(events); i-- > 0;) {
		const json_t *event = json_array_get(events, i);

		if (strstr(json_string_value(json_object_get(event, "name")), "cpu_atom/")) {
			assert_int_equal(json_member(event, "samples"), 0);
			json_array_remove(events, i);
		}
	}
}

// Each FILE.data has perf's answers in FILE.json.
TEST(public_recordings_give_perfs_rows)
{
	glob_t found;

	skip_unless("ls \"$TESTS\"/../../shared/perfdata/*.json",
		    "the public recordings in ../shared/perfdata");
	assert_int_equal(glob(until_test_ends(mem_printf("%s/../../shared/perfdata/*.json",
							 getenv("TESTS"))),
			      0, NULL, &found),
			 0);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *path = found.gl_pathv[i];
		json_t *answers = json_load_file(path, 0, NULL),
		       *expected = json_object_get(answers, "events");
		const char *command = until_test_ends(mem_printf(
			"report -s dso --no-children '%.*sdata'", (int)strlen(path) - 4, path));
		json_t *events = json_object_get(hwprof_json(command), "events");

		drop_efficiency_cores(expected);
		assert_int_equal(json_array_size(events), json_array_size(expected));
		for (size_t event = 0; event < json_array_size(events); event++)
			assert_rows(json_array_get(events, event),
				    json_object_get(json_array_get(expected, event), "by_dso"));
		json_decref(answers);
	}
	globfree(&found);
}

TEST(a_pipe_or_a_copy_is_dated_by_its_records)
{
	prepare();
	shell(PERF_RECORD "-o - ./shares 100 > piped && cp shares original");
	assert_contains(shell("cat piped | \"$HWPROF\" report -").out, "sixty");
	shell("sleep 0.1 && LC_ALL=C sed s/sixty/decoy/g original > shares && cp piped copy");
	assert_lacks(shell("cat piped | \"$HWPROF\" report -").out, "decoy");
	assert_lacks(folded("copy"), "decoy");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(perfs_raw_stacks_unwind_as_perf_unwinds_them),
		IN_SCRATCH(files_pipes_and_compression_give_the_same_shares),
		IN_SCRATCH(a_rebuilt_binary_gives_no_names_unless_perf_kept_a_copy),
		IN_SCRATCH(a_recording_whose_perf_was_killed_is_read_as_far_as_it_goes),
		IN_SCRATCH(a_groups_values_become_an_event_each),
		IN_SCRATCH(an_old_foreign_file_is_ordered_and_takes_no_local_names),
		IN_SCRATCH(what_cannot_be_read_is_refused_by_name),
		IN_SCRATCH(damage_is_survived),
		IN_SCRATCH(public_recordings_give_perfs_rows),
		IN_SCRATCH(a_pipe_or_a_copy_is_dated_by_its_records),
	};

	return RUN_TESTS(tests, argc, argv);
}
