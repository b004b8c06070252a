#include "symbolize/debuginfod.h"

#include <elfutils/debuginfod.h>
#include <errno.h>
#include <string.h>
#include <sys/param.h>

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
	transfer->is_late =
		transfer->seconds && (now - transfer->start) / NS_PER_SECOND >= transfer->seconds;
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

	if (result < 0 && (transfer->is_late || result == -ETIME))
		return error_new("it took too long; set DEBUGINFOD_MAXTIME to more seconds");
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
				  const char *name, const struct diagnostics *diagnostics)
{
	const char *servers = getenv("DEBUGINFOD_URLS");
	struct transfer transfer = { name, diagnostics, clock_ns(CLOCK_MONOTONIC),
				     .seconds = time_limit() };
	struct elf_file *file = NULL;

	// The library would take an empty id for a string.
	if (!servers || !*servers || !build_id.size || build_id.size > MAX_BUILD_ID_SIZE)
		return NULL;
	AUTO(error_free) struct error *err = fetch(kind, build_id, &transfer, &file);

	if (err)
		note(diagnostics, NOTE_WARNING, "debuginfod gave nothing for %s: %s", name,
		     err->message);
	return file;
}
