#include "symbolize/debuginfod.h"

#include <elfutils/debuginfod.h>
#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/library.h"
#include "base/units.h"

#define LIBRARY "libdebuginfod.so.1"

#define PROGRESS_INTERVAL (100 * NS_PER_MS)

enum {
	DEFAULT_SECONDS = 30
};

// clang-format off
#define DEBUGINFOD_FUNCTIONS(F) \
	F(debuginfod_begin) \
	F(debuginfod_end) \
	F(debuginfod_find_executable) \
	F(debuginfod_find_debuginfo) \
	F(debuginfod_set_progressfn) \
	F(debuginfod_set_user_data) \
	F(debuginfod_get_user_data)
// clang-format on
DEFINE_LIBRARY(libdebuginfod, LIBRARY, DEBUGINFOD_FUNCTIONS);

struct transfer {
	const char *name;
	const struct diagnostics *diagnostics;
	uint64_t start, last_shown;
	uint64_t seconds; // The limit, or 0.
	bool is_late;
};

static uint64_t time_limit(void)
{
	const char *text = getenv("DEBUGINFOD_MAXTIME");

	return text && *text ? strtoull(text, NULL, 10) : DEFAULT_SECONDS;
}

// As debuginfod-client-config(7) describes it.
static char *cache_folder(void)
{
	const char *chosen = getenv("DEBUGINFOD_CACHE_PATH"), *caches = getenv("XDG_CACHE_HOME");
	const char *home = getenv("HOME") ?: "/";
	AUTO(free) char *older = mem_printf("%s/.debuginfod_client_cache", home);

	if (chosen && *chosen)
		return mem_strdup(chosen);
	if (access(older, F_OK) == 0)
		return TAKE(older);
	return caches && *caches ? mem_printf("%s/debuginfod_client", caches)
				 : mem_printf("%s/.cache/debuginfod_client", home);
}

static char *cached_path(enum debuginfod_kind kind, struct bytes build_id)
{
	AUTO(free) char *folder = cache_folder();
	AUTO(free) char *hex = bytes_to_hex(build_id);

	return mem_printf("%s/%s/%s", folder, hex,
			  kind == DEBUGINFOD_BINARY ? "executable" : "debuginfo");
}

// Older libraries take a cancelled request for a miss. They note that as an empty file, and do not
// ask again for ten minutes.
static void forget_miss(enum debuginfod_kind kind, struct bytes build_id)
{
	AUTO(free) char *path = cached_path(kind, build_id);
	struct stat status;

	if (!lstat(path, &status) && !status.st_size)
		unlink(path);
}

static struct elf_file *open_cached(enum debuginfod_kind kind, struct bytes build_id)
{
	AUTO(free) char *path = cached_path(kind, build_id);
	AUTO(elf_file_close) struct elf_file *file = elf_file_try_open(path, ELF_STAYS);

	return file && bytes_equal(file->build_id, build_id) ? TAKE(file) : NULL;
}

static bool is_past_limit(const struct transfer *transfer)
{
	uint64_t seconds = (clock_ns(CLOCK_MONOTONIC) - transfer->start) / NS_PER_SECOND;

	return transfer->seconds && seconds >= transfer->seconds;
}

static int on_progress(debuginfod_client *client, long done, long total)
{
	struct libdebuginfod library;
	// This callback gets only the client, so it has to look up the library's functions again.
	AUTO(error_free) struct error *err = libdebuginfod_load(&library);

	if (err)
		return 0;
	struct transfer *transfer = library.debuginfod_get_user_data(client);
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (now - transfer->last_shown >= PROGRESS_INTERVAL) {
		transfer->last_shown = now;
		note(transfer->diagnostics, NOTE_PROGRESS, "Fetching %s from debuginfod: %s of %s",
		     path_base(transfer->name), units_size(MAX(done, 0)).text,
		     total > 0 ? units_size(total).text : "?");
	}
	transfer->is_late = is_past_limit(transfer);
	return transfer->is_late;
}

// Returns a descriptor, or a negative errno.
static int download(const struct libdebuginfod *library, enum debuginfod_kind kind,
		    struct bytes build_id, struct transfer *transfer)
{
	debuginfod_client *client = library->debuginfod_begin();
	__auto_type find = kind == DEBUGINFOD_BINARY ? library->debuginfod_find_executable
						     : library->debuginfod_find_debuginfo;

	if (!client)
		return errno == ENOSYS ? -ENOSYS : -ENOMEM;
	library->debuginfod_set_user_data(client, transfer);
	library->debuginfod_set_progressfn(client, on_progress);

	int result = find(client, build_id.data, build_id.size, NULL);

	library->debuginfod_end(client);
	if (transfer->last_shown)
		note(transfer->diagnostics, NOTE_PROGRESS, "%s", "");
	return result;
}

static struct error *fetch(enum debuginfod_kind kind, struct bytes build_id,
			   struct transfer *transfer, struct elf_file **out)
{
	struct libdebuginfod library;
	AUTO(elf_file_close) struct elf_file *file = NULL;

	TRY(error_advise(libdebuginfod_load(&library),
			 "install libdebuginfod, or unset DEBUGINFOD_URLS"));

	int result = download(&library, kind, build_id, transfer);

	transfer->is_late = result < 0 && (transfer->is_late || result == -ETIME);
	if (transfer->is_late) {
		forget_miss(kind, build_id);
		// The library has a limit of its own, for a server that sends next to nothing.
		return error_new("it took too long, so nothing more is asked for; set %s to more "
				 "seconds",
				 is_past_limit(transfer) ? "DEBUGINFOD_MAXTIME"
							 : "DEBUGINFOD_TIMEOUT");
	}
	if (result == -ENOSYS) // elfutils can be configured to build a dummy.
		return error_new("this " LIBRARY " was built without a client; install a full one");
	if (result == -ENOENT)
		return NULL;
	if (result < 0)
		return error_new("%s; check DEBUGINFOD_URLS", strerror(-result));
	TRY(elf_file_from_fd(result, ELF_STAYS, &file));
	if (!bytes_equal(file->build_id, build_id))
		return error_new("the server sent a file with another build id");
	*out = TAKE(file);
	return NULL;
}

struct elf_file *debuginfod_fetch(enum debuginfod_kind kind, struct bytes build_id,
				  const char *name, struct debuginfod_state *state,
				  const struct diagnostics *diagnostics)
{
	const char *servers = getenv("DEBUGINFOD_URLS");
	struct transfer transfer = { name, diagnostics, clock_ns(CLOCK_MONOTONIC),
				     .seconds = time_limit() };
	struct elf_file *file = NULL;

	// The library would take an empty id for a string.
	if (!servers || !*servers || !build_id.size || build_id.size > MAX_BUILD_ID_SIZE)
		return NULL;
	if (state && state->has_stalled)
		return open_cached(kind, build_id);
	AUTO(error_free) struct error *err = fetch(kind, build_id, &transfer, &file);

	if (state)
		state->has_stalled = transfer.is_late;
	if (err)
		note(diagnostics, NOTE_WARNING, "debuginfod gave nothing for %s: %s", name,
		     err->message);
	return file;
}
