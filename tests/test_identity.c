// Names come only from the code that ran. In each test `real` runs, and `fake` is a trap.
#include <fcntl.h>

#include "base/clock.h"
#include "base/file.h"
#include "record/mapped_file.h"
#include "symbolize/file_version.h"
#include "tests/support/stacks.h"

#define RECORD "\"$HWPROF\" record -q -g -e cpu-clock "
// For a shell that the recorder started: the recorder sees what happens between these too late.
#define STOP "kill -STOP $PPID; sleep 0.05; "
#define CONTINUE "; kill -CONT $PPID"
#define ONE_CPU "taskset -c $(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status) "

static const char *const samplers[] = { "perf", "ptrace" };

// The two have the same size, the same mtime and no build id.
static void build_twins(const char *suffix, const char *flags)
{
	need_perf_events();
	need_program("cc");
	shell("for name in real fake; do cc -O2 -DNAME=${name}_work -Wl,--build-id=none %s "
	      "-o $name%s \"$TESTS/programs/named.c\" && touch -d 2020-01-01 $name%s; done",
	      flags, suffix, suffix);
}

static void assert_named(double least_share)
{
	const char *stacks = folded("");

	assert_lacks(stacks, "fake");
	assert_between(share_of(stacks, "run;real_work"), least_share, 1);
}

// Runs a script in a mount namespace that ends with it.
static void with_own_mounts(const char *script)
{
	setenv("SCRIPT", script, true);
	shell("mkdir -p m && unshare -m sh -ec \"$SCRIPT\"");
}

static void need_mounts(const char *type)
{
	skip_unless(until_test_ends(
			    mem_printf("grep -qw %s /proc/filesystems && unshare -m true", type)),
		    until_test_ends(mem_printf("mount namespaces and %s", type)));
}

TEST(the_same_inode_number_on_another_file_system_is_not_the_file)
{
	need_mounts("tmpfs");
	need_ptrace();
	build_twins("", "");
	for (size_t i = 0; i < ARRAY_SIZE(samplers); i++) {
		setenv("SAMPLER", samplers[i], true);
		with_own_mounts("mount -t tmpfs none m; cp fake m/app; " RECORD
				"--sampler $SAMPLER unshare -m sh -c "
				"'mount -t tmpfs none m; cp real m/app; exec m/app 200'");
		assert_named(0.7);
	}
	with_own_mounts(
		"mount -t tmpfs none m; cp fake m/app; " RECORD "sh -c '" STOP
		"unshare -m sh -c \"mount -t tmpfs none m; cp real m/app; m/app 30\"" CONTINUE "'");
	assert_named(0);
}

TEST(overlayfs_keeps_its_names_even_after_the_process_is_gone)
{
	need_mounts("overlay");
	build_twins("", "");
	shell("mkdir one two");
	// Layers on two file systems, for which stat gives other devices than a mapping does.
	with_own_mounts("mount -t tmpfs none one; mount -t tmpfs none two; cp real one/app; "
			"mount -t overlay none -o lowerdir=one:two m; " RECORD "sh -c '" STOP
			"m/app 40" CONTINUE "'");
	assert_named(0.7);
}

TEST(a_btrfs_snapshot_is_not_its_origin)
{
	need_mounts("btrfs");
	skip_unless("truncate -s 16M disk && mkfs.btrfs -q --mixed disk && mkdir m && "
		    "unshare -m mount disk m",
		    "btrfs-progs and a loop device");
	build_twins("", "");
	with_own_mounts("mount disk m; btrfs -q subvolume create m/a; cp fake m/a/app; "
			"btrfs -q subvolume snapshot m/a m/b; cp real m/b/app; " RECORD
			"unshare -m sh -c 'mount --bind m/b m/a; exec m/a/app 200'");
	assert_named(0.7);
	with_own_mounts("mount disk m; " RECORD "sh -c '" STOP "m/b/app 40" CONTINUE "'");
	assert_named(0.7);
}

TEST(a_binary_that_is_overwritten_after_it_ran_lends_no_names)
{
	static const char *const scripts[] = {
		"./app 20; cp fake app",
		"./app 20; cp -p fake app",
		STOP "./app 20; cp fake app" CONTINUE,
		STOP "./app 20; cp -p fake app" CONTINUE,
	};

	build_twins("", "");
	for (size_t i = 0; i < ARRAY_SIZE(scripts); i++) {
		shell("cp -p real app && " RECORD "sh -c '%s'", scripts[i]);
		assert_named(0);
	}
}

TEST(two_binaries_of_one_size_and_time_have_their_own_names)
{
	need_ptrace();
	build_twins("", "");
	for (size_t i = 0; i < ARRAY_SIZE(samplers); i++) {
		shell(RECORD
		      "--sampler %s sh -c 'cp -p fake app; ./app; cp -p real app; ./app 200'",
		      samplers[i]);
		assert_named(0.7);
	}
}

TEST(a_binary_that_is_deleted_or_linked_keeps_its_names)
{
	build_twins("", "");
	shell("cp real app && " RECORD "sh -c './app 80; ln app other'");
	assert_named(0.7);
	shell(RECORD "sh -c './app 80; rm app other'");
	assert_named(0.7);
}

TEST(a_new_program_is_given_time_to_prove_its_age)
{
	SCOPED(fd_close) int fd = open("app", O_WRONLY | O_CREAT, 0700);
	uint64_t changed = file_version_without_ends(fd).changed;
	struct timespec tick;

	mapped_file_wait_if_new("app");
	clock_getres(CLOCK_REALTIME_COARSE, &tick);
	assert_true(changed % NS_PER_SECOND == 0 ||
		    clock_ns(CLOCK_REALTIME) >= changed + 2 * timespec_ns(tick));
}

TEST(a_version_outlasts_a_link_but_no_write)
{
	shell("head -c 20000 /dev/zero >file && touch -d 2020-01-01 file");
	SCOPED(fd_close) int fd = open("file", O_RDONLY);
	struct file_version version = file_version_of(fd);

	shell("sleep 0.02 && ln file other");
	assert_true(file_version_is_current(&version, fd, false));
	shell("rm other && echo x | dd of=file bs=1 seek=10000 conv=notrunc && "
	      "touch -d 2020-01-01 file");
	assert_false(file_version_is_current(&version, fd, false));
	shell("echo x | dd of=file conv=notrunc && touch -d 2020-01-01 file && rm file");
	assert_false(file_version_is_current(&version, fd, true));
}

static void build_remap(void)
{
	build_twins(".so", "-shared -fPIC");
	build_program("remap", "-D_GNU_SOURCE -no-pie");
}

// On one CPU, so that the ring which the program fills is the one that gets its next records.
static void record_loss(const char *what)
{
	shell("\"$HWPROF\" record -q -e cpu-clock -m 512K " ONE_CPU "./remap %s", what);
}

TEST(a_library_that_was_swapped_during_a_loss_gets_its_own_names)
{
	build_remap();
	record_loss("swap");
	assert_lacks(folded(""), "fake");
	assert_between(share_of(folded(""), "real_work"), 0.4, 0.95);
}

TEST(during_a_loss_only_the_program_keeps_its_names)
{
	build_remap();
	record_loss("swap-back");
	assert_lacks(folded(""), "fake");
	assert_lacks(folded(""), "real_work");
	assert_between(share_of(folded(""), "first_page"), 0.2, 0.6);
}

TEST(an_exec_during_a_loss_is_noticed)
{
	build_remap();
	build_twins("", "-no-pie");
	record_loss("exec");
	assert_between(share_of(folded(""), "real;real_work"), 0.4, 1);
}

TEST(moved_code_has_its_own_name)
{
	build_remap();
	shell(RECORD "./remap move");
	assert_between(share_of(folded(""), "main;first_page"), 0.9, 1);
	shell(RECORD "./remap move-onto-library");
	assert_lacks(folded(""), "fake");
	assert_between(share_of(folded(""), "main;first_page"), 0.4, 1);
}

TEST(copied_text_has_names_only_where_it_equals_the_file)
{
	need_ptrace();
	build_remap();
	for (size_t i = 0; i < ARRAY_SIZE(samplers); i++) {
		shell(RECORD "--sampler %s ./remap changed", samplers[i]);
		assert_between(share_of(folded(""), "main;first_page"), 0.3, 0.7);
		assert_lacks(folded(""), "second_page");
	}
}

TEST(text_that_was_copied_before_attaching_has_its_names)
{
	build_remap();
	shell("./remap copy & until test -e copied; do sleep 0.01; done; " RECORD "-p $!");
	assert_between(share_of(folded(""), "main;first_page"), 0.3, 0.7);
	assert_between(share_of(folded(""), "main;second_page"), 0.3, 0.7);
}

TEST(a_hard_link_does_not_keep_an_earlier_perf_data_from_its_names)
{
	skip_unless("perf --version", "perf");
	build_twins("", "-Wl,--build-id=uuid");
	// A pipe has no build ids.
	shell("cp -p real app && sleep 0.05 && "
	      "perf record -q --no-bpf-event -e cpu-clock:u -o - ./app 100 >piped && sleep 0.05 && "
	      "HOME=$PWD perf buildid-cache -a app && test $(stat -c %%h app) = 2");
	assert_contains(shell("HOME=$PWD \"$HWPROF\" report piped").out, "real_work");
	shell("cp -p fake app");
	assert_lacks(shell("HOME=$PWD \"$HWPROF\" report piped").out, "fake");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(the_same_inode_number_on_another_file_system_is_not_the_file),
		IN_SCRATCH(overlayfs_keeps_its_names_even_after_the_process_is_gone),
		IN_SCRATCH(a_btrfs_snapshot_is_not_its_origin),
		IN_SCRATCH(a_binary_that_is_overwritten_after_it_ran_lends_no_names),
		IN_SCRATCH(two_binaries_of_one_size_and_time_have_their_own_names),
		IN_SCRATCH(a_binary_that_is_deleted_or_linked_keeps_its_names),
		IN_SCRATCH(a_new_program_is_given_time_to_prove_its_age),
		IN_SCRATCH(a_version_outlasts_a_link_but_no_write),
		IN_SCRATCH(a_library_that_was_swapped_during_a_loss_gets_its_own_names),
		IN_SCRATCH(during_a_loss_only_the_program_keeps_its_names),
		IN_SCRATCH(an_exec_during_a_loss_is_noticed),
		IN_SCRATCH(moved_code_has_its_own_name),
		IN_SCRATCH(copied_text_has_names_only_where_it_equals_the_file),
		IN_SCRATCH(text_that_was_copied_before_attaching_has_its_names),
		IN_SCRATCH(a_hard_link_does_not_keep_an_earlier_perf_data_from_its_names),
	};

	return RUN_TESTS(tests, argc, argv);
}
