// Where a build's binary and DWARF are found at report time, and which files are refused.
#include <arpa/inet.h>
#include <dlfcn.h>
#include <dwarf.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "symbolize/build_files.h"
#include "symbolize/content_hash.h"
#include "tests/support/stacks.h"

#define WITH_ID "-Wl,--build-id=0xabcdef0123456789 "
#define OTHER_ID "-Wl,--build-id=0x1111111111111111 -O1 "
#define NO_ID "-Wl,--build-id=none "
#define BY_ID "root/usr/lib/debug/.build-id/ab"
#define SPLIT_OFF                                                        \
	"objcopy --only-keep-debug library library.debug && objcopy -S " \
	"--add-gnu-debuglink=library.debug library"

struct found {
	bool binary, dwarf, split_unit, progress;
	char diagnostics[2048];
};

static void compile(const char *flags)
{
	build_program("library", until_test_ends(mem_printf("-g -shared -fPIC %s", flags)));
}

// What a trace would say of ./library.
static struct build recorded(void)
{
	AUTO(elf_file_close) struct elf_file *file = elf_file_try_open("library", ELF_STAYS);
	struct content_hash *hash = until_test_ends(mem_zalloc(sizeof(*hash)));
	struct bytes id = file->build_id;

	assert_true(content_hash_of(file->fd, hash));
	id.data = until_test_ends(mem_copy(file->build_id_storage, id.size));
	return (struct build){ until_test_ends(realpath("library", NULL)), id,
			       content_hash_bytes(hash) };
}

static void collect(void *context, enum note_kind kind, const char *text)
{
	struct found *found = context;
	size_t used = strlen(found->diagnostics);

	if (kind == NOTE_PROGRESS)
		found->progress = true;
	else
		snprintf(found->diagnostics + used, sizeof(found->diagnostics) - used, "%s\n",
			 text);
}

static struct found look_for(struct build build)
{
	struct found found = { 0 };
	struct diagnostics diagnostics = { collect, &found };
	AUTO(build_files_destroy)
	struct build_files *files =
		build_files_create(&build, &(struct build_search){ "root", &diagnostics, NULL });
	Dwarf *dwarf = build_files_dwarf(files);
	Dwarf_Die die, split;

	found.binary = build_files_binary(files);
	for (Dwarf_CU *unit = NULL; !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL);) {
		if (dwarf_tag(&die) == DW_TAG_partial_unit)
			continue;
		found.split_unit = build_files_split_unit(files, unit, &split);
		const char *name = dwarf_diename(found.split_unit ? &split : &die);

		found.dwarf = name && strstr(name, "library.c");
	}
	return found;
}

static void assert_found(struct build build)
{
	struct found found = look_for(build);

	assert_string_equal(found.diagnostics, "");
	assert_true(found.dwarf);
}

static void assert_refused(struct build build, const char *reason)
{
	struct found found = look_for(build);

	assert_contains(found.diagnostics, reason);
	assert_false(found.dwarf);
}

TEST(compressed_sections_are_read)
{
	compile("-gz=zlib");
	assert_found(recorded());
	shell("objcopy --compress-debug-sections=zlib-gnu library");
	assert_found(recorded());
}

TEST(a_rebuilt_binary_is_refused_unless_symfs_has_the_right_one)
{
	static const char *const cases[][3] = { { WITH_ID, OTHER_ID, "build id" },
						{ NO_ID, NO_ID "-O1", "content" } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		compile(cases[i][0]);
		struct build build = recorded();

		assert_found(build);
		shell("rm -rf root; mv library saved");
		compile(cases[i][1]);
		assert_refused(build, cases[i][2]);
		assert_false(look_for(build).binary);
		shell("install -D saved root%s", build.path);
		assert_found(build);
		shell("mv library root%s; mv saved library", build.path);
		assert_found(build);
	}
}

TEST(a_file_is_not_trusted_for_its_path_alone)
{
	compile(WITH_ID);
	struct build build = recorded();

	assert_refused((struct build){ .path = build.path }, "no build id or hash");
	shell("rm library; mkfifo library");
	assert_false(look_for(build).binary);
}

TEST(a_build_id_finds_debug_data_without_the_binary)
{
	compile(WITH_ID);
	struct build build = recorded();

	shell(SPLIT_OFF " && rm library && install -D library.debug " BY_ID
			"/cdef0123456789.debug");
	assert_found(build);
	compile(OTHER_ID);
	shell("mv library " BY_ID "/cdef0123456789.debug");
	assert_refused(build, "build id");
}

TEST(perfs_cache_is_searched)
{
	const char *home = until_test_ends(mem_strdup(getenv("HOME") ?: "/"));

	compile(WITH_ID);
	struct build build = recorded();

	shell("mkdir -p .debug/.build-id/ab/cdef0123456789 && mv library "
	      ".debug/.build-id/ab/cdef0123456789/elf");
	setenv("HOME", ".", 1);
	struct found found = look_for(build);

	setenv("HOME", home, 1);
	assert_true(found.binary && found.dwarf);
}

TEST(a_debuglink_is_checked)
{
	compile(NO_ID);
	shell(SPLIT_OFF);
	assert_found(recorded());
	shell("install -D library.debug root$PWD/library.debug && echo >> root$PWD/library.debug");
	assert_found(recorded());
	shell("mkdir .debug && cp library.debug .debug && echo >> library.debug");
	assert_found(recorded());
	shell("rm -r .debug");
	assert_refused(recorded(), "checksum");
}

TEST(a_dwz_supplement_is_checked)
{
	need_program("dwz");
	compile(WITH_ID);
	shell("cp library twin && dwz -m common library twin");
	assert_found(recorded());
	shell("cp twin common");
	assert_refused(recorded(), "build id");
	shell("rm common; mkfifo common");
	assert_refused(recorded(), "supplement");
}

TEST(a_split_unit_is_checked)
{
	compile("-gsplit-dwarf");
	assert_found(recorded());
	assert_true(look_for(recorded()).split_unit);
	shell("cc -g -gsplit-dwarf -c $TESTS/programs/shares.c && mv shares.dwo library*.dwo");
	assert_refused(recorded(), "another build");
	shell("name=$(echo library*.dwo); rm $name; mkfifo $name");
	assert_refused(recorded(), ".dwo is missing");
}

TEST(a_split_unit_is_found_under_symfs)
{
	shell("cc -g -gsplit-dwarf -fPIC -c $TESTS/programs/library.c -o $PWD/a.o && cc -shared -o "
	      "library a.o");
	shell("install -D a.dwo root$PWD/a.dwo && rm a.dwo");
	assert_found(recorded());
}

// Answers every request with ./served, or never if that is empty.
static void serve(int listener)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (int client; (client = accept(listener, NULL, NULL)) >= 0; close(client)) {
		struct bytes body = read_whole("served");
		char request[4096];

		if (read(client, request, sizeof(request)) <= 0)
			continue;
		if (!body.size)
			pause();
		dprintf(client, "HTTP/1.0 200 OK\r\nContent-Length: %zu\r\n\r\n", body.size);
		if (fd_write_all(client, body))
			break;
	}
	_exit(1);
}

static pid_t start_server(void)
{
	SCOPED(fd_close) int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t size = sizeof(address);

	assert_int_equal(bind(listener, (struct sockaddr *)&address, size), 0);
	assert_int_equal(getsockname(listener, (struct sockaddr *)&address, &size), 0);
	assert_int_equal(listen(listener, 4), 0);
	pid_t server = fork();

	if (!server)
		serve(listener);
	assert_true(server > 0);
	setenv("DEBUGINFOD_URLS",
	       until_test_ends(mem_printf("http://127.0.0.1:%u", ntohs(address.sin_port))), 1);
	setenv("DEBUGINFOD_CACHE_PATH", "fetched", 1);
	setenv("no_proxy", "*", 1);
	return server;
}

// Asks the library itself, since a build with --enable-libdebuginfod=dummy makes no clients.
static bool has_debuginfod_client(void)
{
	void *library = dlopen("libdebuginfod.so.1", RTLD_LAZY);

	if (!library)
		return false;
	void *(*begin)(void) = dlsym(library, "debuginfod_begin");
	void (*end)(void *) = dlsym(library, "debuginfod_end");
	void *client = begin();

	end(client);
	return client;
}

TEST(a_dummy_libdebuginfod_is_named)
{
	need_perf_events();
	shell("{ echo '#include <errno.h>'; for name in begin end find_executable find_debuginfo "
	      "set_progressfn set_user_data get_user_data; do "
	      "echo \"void *debuginfod_$name(void) { errno = ENOSYS; return 0; }\"; done; } | "
	      "cc -shared -fPIC -o libdebuginfod.so.1 -x c -");
	shell("cc -O2 -o app $TESTS/../demo/wordfreq.c && $HWPROF record ./app");
	assert_contains(
		shell("LD_LIBRARY_PATH=. DEBUGINFOD_URLS=file://$PWD $HWPROF report -s srcline")
			.err,
		"built without a client");
}

TEST(debuginfod_is_asked_checked_and_timed)
{
	skip_if(!has_debuginfod_client(), "libdebuginfod");
	compile(WITH_ID);
	struct build build = recorded();
	pid_t server = start_server();

	shell("mv library served");
	assert_found(build);
	assert_true(look_for(build).binary);

	compile(OTHER_ID);
	shell("rm -r fetched; mv library served");
	assert_refused(build, "another build id");

	shell("rm -r fetched; : > served");
	setenv("DEBUGINFOD_MAXTIME", "1", 1);
	struct found found = look_for(build);

	assert_contains(found.diagnostics, "took too long");
	assert_true(found.progress);

	shell("rm -r fetched");
	setenv("DEBUGINFOD_URLS", "", 1);
	assert_string_equal(look_for(build).diagnostics, "");
	shell("test ! -e fetched");
	kill(server, SIGKILL);
	waitpid(server, NULL, 0);
}

TEST(a_stalled_server_is_waited_for_once_and_asked_again_by_the_next_command)
{
	skip_if(!has_debuginfod_client(), "libdebuginfod");
	compile(WITH_ID);
	struct build build = recorded();
	struct debuginfod_state first = { 0 }, second = { 0 };

	shell(": > served");
	pid_t server = start_server();

	setenv("DEBUGINFOD_MAXTIME", "1", 1);
	assert_null(debuginfod_fetch(DEBUGINFOD_BINARY, build.build_id, "library", &first, NULL));
	kill(server, SIGKILL);
	waitpid(server, NULL, 0);

	shell("mv library served");
	server = start_server();
	setenv("DEBUGINFOD_MAXTIME", "20", 1);
	assert_null(debuginfod_fetch(DEBUGINFOD_BINARY, build.build_id, "library", &first, NULL));
	AUTO(elf_file_close)
	struct elf_file *fetched =
		debuginfod_fetch(DEBUGINFOD_BINARY, build.build_id, "library", &second, NULL);
	AUTO(elf_file_close)
	struct elf_file *cached =
		debuginfod_fetch(DEBUGINFOD_BINARY, build.build_id, "library", &first, NULL);

	kill(server, SIGKILL);
	waitpid(server, NULL, 0);
	assert_non_null(fetched);
	assert_non_null(cached);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(compressed_sections_are_read),
		IN_SCRATCH(a_rebuilt_binary_is_refused_unless_symfs_has_the_right_one),
		IN_SCRATCH(a_file_is_not_trusted_for_its_path_alone),
		IN_SCRATCH(a_build_id_finds_debug_data_without_the_binary),
		IN_SCRATCH(perfs_cache_is_searched),
		IN_SCRATCH(a_debuglink_is_checked),
		IN_SCRATCH(a_dwz_supplement_is_checked),
		IN_SCRATCH(a_split_unit_is_checked),
		IN_SCRATCH(a_split_unit_is_found_under_symfs),
		IN_SCRATCH(a_dummy_libdebuginfod_is_named),
		IN_SCRATCH(debuginfod_is_asked_checked_and_timed),
		IN_SCRATCH(a_stalled_server_is_waited_for_once_and_asked_again_by_the_next_command),
	};

	unsetenv("SUDO_UID");
	return RUN_TESTS(tests, argc, argv);
}
