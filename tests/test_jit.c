// Names and stacks for generated code.
#include <fcntl.h>
#include <unistd.h>

#include "runtimes/perf_map/files.h"
#include "tests/support/stacks.h"

#define RECORD "\"$HWPROF\" record -g -e cpu-clock "

// Returns what the recorder said. The program prints the path of its map, for us to remove.
static const char *record_jit(const char *command)
{
	need_perf_events();
	build_program("jit", "");
	return shell("map=$(" RECORD "%s) && rm -f $map", command).err;
}

static void assert_never_confused(const char *stacks)
{
	assert_true(weight_of(stacks, "run_first;second") == 0);
	assert_true(weight_of(stacks, "run_second;first") == 0);
}

TEST(a_map_follows_an_address_that_is_reused)
{
	record_jit("./jit map");
	assert_between(share_of(folded(""), "main;run_first;first"), 0.45, 0.7);
	assert_between(share_of(folded(""), "main;run_second;second"), 0.15, 0.37);
	assert_never_confused(folded(""));
	assert_contains(folded(""), ";first_[j]");
}

TEST(a_dump_gives_exact_times_and_unwind_data)
{
	record_jit("./jit dump");
	assert_between(share_of(folded(""), "main;run_first;first"), 0.6, 0.7);
	assert_between(share_of(folded(""), "main;run_second;second"), 0.28, 0.37);
	assert_never_confused(folded(""));
}

TEST(a_map_written_at_exit_names_earlier_samples)
{
	record_jit("./jit late");
	assert_between(share_of(folded(""), "main;run_first;first"), 0.9, 1);
}

TEST(two_names_at_once_are_none)
{
	record_jit("./jit late-twice");
	assert_between(share_of(folded(""), "main;run_first;[unknown]"), 0.7, 1);
	assert_never_confused(folded(""));
}

TEST(a_child_inherits_its_parents_names)
{
	record_jit("./jit fork");
	assert_between(share_of(folded(""), "main;run_first;first"), 0.9, 1);
}

TEST(a_container_has_its_own_tmp_and_pids)
{
	need_perf_events();
	skip_unless("unshare -mpf mount -t tmpfs none /tmp", "mount and pid namespaces");
	build_program("jit", "");
	shell(RECORD "unshare -mpf sh -c 'mount -t tmpfs none /tmp && exec ./jit late'");
	assert_between(share_of(folded(""), "main;run_first;first"), 0.85, 1);
}

static void assert_refused(const char *command, const char *reason)
{
	assert_contains(record_jit(command), reason);
	assert_between(share_of(folded(""), "run_first;[unknown]"), 0.9, 1);
}

TEST(symlinks_fifos_and_old_files_are_not_believed)
{
	assert_refused("./jit symlink", "not a regular file");
	assert_refused("./jit fifo", "not a regular file");
	assert_refused("./jit stale", "samples in hwprof.data");
}

TEST(another_users_map_is_not_believed)
{
	skip_unless("test $(id -u) = 0", "root");
	assert_refused("./jit foreign", "belongs to another user");
}

TEST(java_with_frame_pointers)
{
	need_perf_events();
	need_program("javac");
	shell("javac -d . \"$TESTS/programs/Hot.java\" && " RECORD "java -XX:+PreserveFramePointer "
	      "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit "
	      "-XX:CompileCommand=dontinline,Hot::leaf Hot");
	assert_between(share_of(folded("--no-inline"), "JavaMain;long Hot.leaf(long)"), 0.5, 1);
}

static const char *name_at(struct jit_file *file, uint64_t address, uint64_t time)
{
	const struct jit_load *load = jit_history_find(&file->history, address, time);

	return load ? load->name : "";
}

TEST(a_map_is_read_as_it_grows_and_when_it_is_rewritten)
{
	shell("printf '0x1000 0x10 with spaces \\r\\njunk\\n\\n2000 8\\n3000 10 half' > map");
	SCOPED(jit_file_deinit) struct jit_file file = { .fd = open("map", O_RDONLY) };

	jit_file_read_map(&file, (struct jit_interval){ 0, 10 });
	assert_string_equal(name_at(&file, 0x100f, 20), "with spaces ");
	assert_string_equal(name_at(&file, 0x1010, 20), "");
	assert_string_equal(name_at(&file, 0x3000, 20), "");

	shell("printf 'way\\n' >> map");
	jit_file_read_map(&file, (struct jit_interval){ 20, 30 });
	assert_string_equal(name_at(&file, 0x3000, 5), "halfway");

	shell("printf '1008 4 new, and longer than all that the file held before it was "
	      "rewritten\\n' > map");
	jit_file_read_map(&file, (struct jit_interval){ 40, 50 });
	assert_string_equal(name_at(&file, 0x1008, 39), "with spaces ");
	assert_string_equal(name_at(&file, 0x1008, 45), "");
	assert_contains(name_at(&file, 0x1008, 50), "new, and");
}

TEST(the_history_agrees_with_a_plain_search)
{
	SCOPED(jit_history_free) struct jit_history history = { 0 };
	uint64_t seed = 4;

	for (uint64_t time = 1; time <= 2000; time++) {
		uint64_t size = 1 + random_next(&seed) % (UINT64_C(1) << random_next(&seed) % 21);

		jit_history_add(&history, (struct jit_load){ random_next(&seed) % (1 << 22), size,
							     "f", time, time, 0, 0, 0, 0 });
	}
	for (int trial = 0; trial < 5000; trial++) {
		uint64_t address = random_next(&seed) % (1 << 22), time = random_next(&seed) % 2000;
		const struct jit_load *expected = NULL;

		vector_each (load, &history.loads) {
			if (load->latest <= time && address - load->start < load->size)
				expected = load;
		}
		assert_ptr_equal(jit_history_find(&history, address, time), expected);
	}
}

TEST(damaged_files_give_only_loads_within_the_limits)
{
	uint64_t seed = 5;
	size_t loads = 0;

	record_jit("./jit dump");
	shell("seq -f '%%g 10 name' 1000 16 1200 > map");
	for (int trial = 0; trial < 2000; trial++) {
		struct bytes original = read_whole(trial % 2 ? "map" : "jit-1.dump");

		for (int flips = 0; flips < 4; flips++)
			((uint8_t *)original.data)[random_next(&seed) % original.size] =
				random_next(&seed);
		write_whole("damaged", (struct bytes){ original.data,
						       original.size - random_next(&seed) % 20 });
		SCOPED(jit_file_deinit) struct jit_file file = { .fd = open("damaged", O_RDONLY) };

		(trial % 2 ? jit_file_read_map
			   : jit_file_read_dump)(&file, (struct jit_interval){ 1, UINT64_MAX });
		vector_each (load, &file.history.loads)
			assert_true(load->size && load->size <= MAX_JIT_CODE_SIZE && *load->name);
		loads += file.history.loads.count;
	}
	assert_true(loads > 2000);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(a_map_follows_an_address_that_is_reused),
		IN_SCRATCH(a_dump_gives_exact_times_and_unwind_data),
		IN_SCRATCH(a_map_written_at_exit_names_earlier_samples),
		IN_SCRATCH(two_names_at_once_are_none),
		IN_SCRATCH(a_child_inherits_its_parents_names),
		IN_SCRATCH(a_container_has_its_own_tmp_and_pids),
		IN_SCRATCH(symlinks_fifos_and_old_files_are_not_believed),
		IN_SCRATCH(another_users_map_is_not_believed),
		IN_SCRATCH(java_with_frame_pointers),
		IN_SCRATCH(a_map_is_read_as_it_grows_and_when_it_is_rewritten),
		IN_SCRATCH(the_history_agrees_with_a_plain_search),
		IN_SCRATCH(damaged_files_give_only_loads_within_the_limits),
	};

	return RUN_TESTS(tests, argc, argv);
}
