#include "symbolize/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/units.h"

// Linking the library, and with it curl and TLS, would slow down every start.
#define LIBRARY "libdebuginfod.so.1"

#define PROGRESS_INTERVAL (100 * NS_PER_MS)

enum {
	DEFAULT_SECONDS = 30
};

struct library {
	void *handle;
	typeof(debuginfod_begin) *begin;
	typeof(debuginfod_end) *end;
	typeof(debuginfod_find_executable) *find_executable;
	typeof(debuginfod_find_debuginfo) *find_debuginfo;
	typeof(debuginfod_set_progressfn) *set_progressfn;
	typeof(debuginfod_set_user_data) *set_user_data;
	typeof(debuginfod_get_user_data) *get_user_data;
};

struct transfer {
	const char *name;
	const struct diagnostics *diagnostics;
	uint64_t start, last_shown;
	uint64_t seconds; // The limit, or 0.
	bool is_late;
};

#define BIND(library, function) \
	((library)->function = dlsym((library)->handle, "debuginfod_" #function))

// It stays loaded for the next file.
static bool load_library(struct library *out)
{
	out->handle = dlopen(LIBRARY, RTLD_LAZY | RTLD_GLOBAL);
	return out->handle && BIND(out, begin) && BIND(out, end) && BIND(out, find_executable) &&
	       BIND(out, find_debuginfo) && BIND(out, set_progressfn) && BIND(out, set_user_data) &&
	       BIND(out, get_user_data);
}

static uint64_t time_limit(void)
{
	const char *text = getenv("DEBUGINFOD_MAXTIME");

	return text && *text ? strtoull(text, NULL, 10) : DEFAULT_SECONDS;
}

static int on_progress(debuginfod_client *client, long done, long total)
{
	// The client is all that this is given, so it must find the function again.
	struct library library = { .handle = RTLD_DEFAULT };
	struct transfer *transfer = BIND(&library, get_user_data)(client);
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
static int download(const struct library *library, enum debuginfod_kind kind, struct bytes build_id,
		    struct transfer *transfer)
{
	debuginfod_client *client = library->begin();
	__auto_type find =
		kind == DEBUGINFOD_BINARY ? library->find_executable : library->find_debuginfo;

	if (!client)
		return errno == ENOSYS ? -ENOSYS : -ENOMEM;
	library->set_user_data(client, transfer);
	library->set_progressfn(client, on_progress);

	int result = find(client, build_id.data, build_id.size, NULL);

	library->end(client);
	if (transfer->last_shown)
		note(transfer->diagnostics, NOTE_PROGRESS, "%s", "");
	return result;
}

static struct error *fetch(enum debuginfod_kind kind, struct bytes build_id,
			   struct transfer *transfer, struct elf_file **out)
{
	struct library library;
	AUTO(elf_file_close) struct elf_file *file = NULL;

	if (!load_library(&library))
		return error_new("%s; install libdebuginfod, or unset DEBUGINFOD_URLS", dlerror());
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
