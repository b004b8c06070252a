// The binary cache: what a recording keeps, for whom, and within what size.
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "symbolize/build_files.h"
#include "symbolize/cache/hashes.h"
#include "tests/support/stacks.h"

#define RECORD "$HWPROF record -o trace "
#define AS_SUDO "SUDO_UID=65534 SUDO_GID=65534 "

static void build_app(const char *flags)
{
	need_perf_events();
	build_program("self_replacing", flags);
	shell("mv self_replacing app");
}

static struct bytes hash_of(const char *path)
{
	SCOPED(fd_close) int fd = file_open_regular(path, 0);
	struct content_hash *hash = until_test_ends(mem_zalloc(sizeof(*hash)));

	assert_true(content_hash_of(fd, hash));
	return content_hash_bytes(hash);
}

static const char *entry_of(struct bytes hash)
{
	AUTO(free) char *name = bytes_to_hex(hash);

	return until_test_ends(mem_printf("cache/hwprof/%s", name));
}

// For a binary that is no longer at its path.
static bool has_dwarf(struct bytes hash)
{
	struct build build = { .path = "/gone", .content_hash = hash };
	AUTO(build_files_destroy)
	struct build_files *files = build_files_create(&build, &(struct build_search){ 0 });

	return build_files_dwarf(files);
}

static void assert_one_note(const char *errors, const char *cause)
{
	assert_contains(errors, cause);
	assert_lacks(strstr(errors, "binary cache") + 1, "binary cache");
	assert_contains(folded("trace"), "original");
}

TEST(a_binary_outlives_its_file)
{
	static const char *const flags[] = { "-g -Wl,--build-id", "-g -Wl,--build-id=none" };
	static const char *const fates[] = { "./app; rm app", "./app; cp /bin/true app",
					     "./app app", "./app app other" };

	for (size_t i = 0; i < ARRAY_SIZE(flags) * ARRAY_SIZE(fates); i++) {
		build_app(flags[i % 2]);
		struct bytes hash = hash_of("app");

		shell("rm -rf cache; cp /bin/true other");
		assert_false(has_dwarf(hash));
		shell(RECORD "%s", fates[i / 2]);
		assert_true(has_dwarf(hash));
		assert_contains(folded("trace"), "original");
	}
}

TEST(compressed_debug_data_is_unpacked_once_and_evicts_nothing)
{
	static const char lines[] = "$HWPROF report trace --sort srcline";

	build_app("-g -gdwarf-4 -gz");
	const char *entry = entry_of(hash_of("app"));

	shell(RECORD "./app");
	const char *packed = shell("HWPROF_CACHE_SIZE=1K %s", lines).out;

	assert_contains(packed, "self_replacing.c:");
	shell("test -f %s/binary && ! ls %s/unpacked-*", entry, entry);
	assert_string_equal(shell("%s", lines).out, packed);
	shell("cp -p %s/unpacked-* first", entry);
	assert_string_equal(shell("%s", lines).out, packed);
	shell("test ! %s/unpacked-* -nt first", entry);
	shell("truncate -s 0 %s/unpacked-*", entry);
	assert_string_equal(shell("%s", lines).out, packed);
}

TEST(a_binary_under_another_root_is_kept)
{
	static const char *const commands[] = {
		"chroot jail /app",
		"unshare -m sh -c 'mount --bind jail view && exec view/app'",
	};

	shell("mkdir jail view");
	skip_unless("unshare -m mount --bind jail view", "the right to mount");
	build_app("-g -static");
	shell("mv app jail");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		shell("rm -rf cache; " RECORD "%s", commands[i]);
		assert_true(has_dwarf(hash_of("jail/app")));
		assert_contains(folded("trace"), "original");
	}
}

TEST(a_linked_debug_file_is_kept)
{
	build_app("-g -Wl,--build-id=none");
	shell("objcopy --only-keep-debug app app.debug && objcopy -S --add-gnu-debuglink=app.debug "
	      "app");
	struct bytes hash = hash_of("app");

	shell(RECORD "./app && rm app app.debug");
	assert_true(has_dwarf(hash));
}

TEST(split_dwarf_is_kept_whatever_its_name)
{
	static const char *const objects[] = { "a.o", "sub/a.o", "sub/../a.o -gdwarf-4",
					       "$PWD/a.o -gz" };

	need_perf_events();
	for (size_t i = 0; i < ARRAY_SIZE(objects); i++) {
		shell("mkdir sub && cc -O2 -g -gsplit-dwarf -c $TESTS/programs/self_replacing.c -o "
		      "%s && "
		      "cc -o app %s",
		      objects[i], objects[i]);
		struct build build = { .path = "/gone", .content_hash = hash_of("app") };

		shell(RECORD "./app && rm -rf app a.dwo sub");
		AUTO(build_files_destroy)
		struct build_files *files = build_files_create(&build, &(struct build_search){ 0 });
		Dwarf_CU *unit;
		Dwarf_Die die;

		assert_int_equal(dwarf_get_units(build_files_dwarf(files), NULL, &unit, NULL, NULL,
						 NULL, NULL),
				 0);
		assert_true(build_files_split_unit(files, unit, &die));
		assert_contains(dwarf_diename(&die), "self_replacing.c");
	}
}

TEST(the_least_recently_used_goes_first)
{
	build_app("-g -static");
	shell("for name in a b c; do (cat app; echo $name) > $name; done; chmod +x a b c");
	const char *limit = until_test_ends(
		mem_printf("HWPROF_CACHE_SIZE=%zu", read_whole("app").size * 5 / 2));

	shell("export %s; " RECORD "./a && " RECORD "./b", limit);
	assert_true(has_dwarf(hash_of("a")));
	shell("%s " RECORD "./c", limit);
	assert_true(has_dwarf(hash_of("a")));
	assert_false(has_dwarf(hash_of("b")));
	assert_true(has_dwarf(hash_of("c")));
}

TEST(an_unusable_cache_gives_one_message)
{
	build_app("");
	assert_one_note(shell("HWPROF_CACHE_SIZE=1K " RECORD "-g ./app").err, "does not fit");
	assert_contains(shell("$HWPROF cache").out, "0 binaries");
	assert_one_note(shell("HWPROF_CACHE_SIZE=lots " RECORD "-g ./app").err, "such as 500M");
	assert_one_note(shell("XDG_CACHE_HOME=$PWD/app " RECORD "-g ./app").err, "cannot create");
	assert_one_note(shell("ulimit -f 600; " RECORD "-g ./app").err, "File too large");
	shell("rm -r cache; HWPROF_CACHE_SIZE=0 " RECORD "./app && test ! -e cache");
}

TEST(the_cache_is_private)
{
	build_app("-g");
	shell("mkdir -p cache/hwprof && chmod 777 cache/hwprof && " RECORD "./app");
	assert_string_equal(shell("stat -c %%a cache/hwprof").out, "700\n");

	skip_unless("chown 65534 cache/hwprof", "root");
	assert_false(has_dwarf(hash_of("app")));
	assert_one_note(shell(RECORD "./app").err, "another user");
	assert_int_equal(try_shell("$HWPROF cache --clear").status, 1);
}

TEST(sudo_keeps_only_what_the_user_can_read)
{
	need_root();
	build_app("-g");
	shell("chmod 755 app; mkdir -m 750 closed; (cat app; echo) > closed/app; chmod 755 "
	      "closed/app");
	shell(AS_SUDO RECORD "sh -c './app; closed/app'");
	assert_string_equal(shell("find cache ! -uid 65534 -o ! -gid 65534").out, "");
	shell("test -f %s/binary -a ! -e %s", entry_of(hash_of("app")),
	      entry_of(hash_of("closed/app")));
}

TEST(recorders_share_the_cache)
{
	build_app("-g");
	const char *entry = entry_of(hash_of("app"));

	// As a recorder leaves it when it is killed.
	shell("mkdir -p %s && touch %s/origin && cp /bin/sh %s/partial", entry, entry, entry);
	assert_lacks(shell("for n in 1 2 3 4; do $HWPROF record -o $n ./app & done; wait").err,
		     "binary cache");
	shell("cmp app %s/binary && test ! -e %s/partial", entry, entry);
	assert_contains(try_shell("flock %s/origin $HWPROF cache --clear", entry).err,
			"running recordings");
	assert_true(has_dwarf(hash_of("app")));
}

TEST(the_command_lists_and_clears)
{
	build_app("-g");
	assert_contains(shell("$HWPROF cache --clear").out, "0 binaries");
	shell(RECORD "./app");
	assert_contains(shell("$HWPROF cache").out, "/app\n");
	assert_contains(shell("$HWPROF cache --format csv").out,
			path_base(entry_of(hash_of("app"))));
	assert_contains(shell("$HWPROF cache --format json").out, "/app\"");
	assert_int_equal(try_shell("$HWPROF cache clear").status, 2);
	assert_contains(shell("$HWPROF cache --clear").out, "0 binaries");
	assert_false(has_dwarf(hash_of("app")));
}

static long bytes_read_so_far(void)
{
	AUTO(free) char *line = file_read_line("/proc/self/io");

	return atol(line + strlen("rchar:"));
}

TEST(the_hash_of_a_recently_changed_file_is_not_cached)
{
	skip_unless("test -r /proc/self/io", "I/O accounting");
	SCOPED(fd_close) int table = cache_hashes_open(AT_FDCWD);
	SCOPED(fd_close) int old = file_open_regular("/bin/sh", 0);
	SCOPED(fd_close) int fresh = open("fresh", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	struct content_hash hash;

	assert_true(cache_hashes_get(table, old, &hash));
	long before = bytes_read_so_far();

	assert_true(cache_hashes_get(table, old, &hash));
	assert_true(bytes_read_so_far() - before < lseek(old, 0, SEEK_END) / 2);
	assert_true(bytes_equal(content_hash_bytes(&hash), hash_of("/bin/sh")));

	for (const char *letter = "abc"; *letter; letter++) {
		assert_int_equal(pwrite(fresh, letter, 1, 0), 1);
		assert_true(cache_hashes_get(table, fresh, &hash));
		assert_true(bytes_equal(content_hash_bytes(&hash), hash_of("fresh")));
	}
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(a_binary_outlives_its_file),
		IN_SCRATCH(compressed_debug_data_is_unpacked_once_and_evicts_nothing),
		IN_SCRATCH(a_binary_under_another_root_is_kept),
		IN_SCRATCH(a_linked_debug_file_is_kept),
		IN_SCRATCH(split_dwarf_is_kept_whatever_its_name),
		IN_SCRATCH(the_least_recently_used_goes_first),
		IN_SCRATCH(an_unusable_cache_gives_one_message),
		IN_SCRATCH(the_cache_is_private),
		IN_SCRATCH(sudo_keeps_only_what_the_user_can_read),
		IN_SCRATCH(recorders_share_the_cache),
		IN_SCRATCH(the_command_lists_and_clears),
		IN_SCRATCH(the_hash_of_a_recently_changed_file_is_not_cached),
	};

	unsetenv("HWPROF_CACHE_SIZE");
	unsetenv("SUDO_UID");
	return RUN_TESTS(tests, argc, argv);
}
