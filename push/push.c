// Traces go oldest first, one request at a time, and only the trace in hand is in memory: the
// folder is the queue. Each acknowledgement is in the journal before the next request is made. A
// refusal is not, so a later run, with the cause mended, tries again.
#include "push/push.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "format/folder.h"
#include "push/journal.h"

#define FIRST_BACKOFF (250 * NS_PER_MS)
#define LONGEST_BACKOFF (60 * NS_PER_SECOND)
#define FOLLOW_INTERVAL NS_PER_SECOND

enum {
	HASHED_BYTES = 4096, // At a trace's start. They hold its first run's random id.
	IS_BY_CONTENT = 1, // The lowest bit of a trace's hash.
};

typedef INTERN(struct { uint64_t key; }) trace_set;

struct pusher {
	const struct push_settings *settings;
	const struct diagnostics *diagnostics;
	struct push_result *result;
	struct client *client;
	struct journal journal;
	int signals;
	trace_set present; // In the latest listing.
	trace_set failed;
};

static void pusher_deinit(struct pusher *pusher)
{
	client_destroy(pusher->client);
	journal_close(&pusher->journal);
	fd_close(&pusher->signals);
	intern_free(&pusher->present);
	intern_free(&pusher->failed);
}

static bool wants_to_stop(void)
{
	sigset_t pending;

	sigpending(&pending);
	return sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM);
}

// The signal is never read, so it stays pending.
static int watch_signals(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	sigprocmask(SIG_BLOCK, &set, NULL);
	return signalfd(-1, &set, SFD_CLOEXEC);
}

static void pause_for(const struct pusher *pusher, uint64_t time)
{
	poll(&(struct pollfd){ pusher->signals, .events = POLLIN }, 1, time / NS_PER_MS);
}

static struct reply post_once(struct pusher *pusher, const char *query, const struct upload *upload)
{
	struct error *no_room = journal_reserve(&pusher->journal);

	if (no_room)
		return (struct reply){ REPLY_TRY_LATER, .reason = no_room };
	return client_post(pusher->client, query,
			   (struct bytes){ (const uint8_t *)upload->body, upload->size });
}

// Up to half less, so that a fleet does not come back all at once.
static uint64_t with_jitter(uint64_t time)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	return time - XXH3_64bits(&now, sizeof(now)) % (time / 2);
}

static struct reply post_with_retries(struct pusher *pusher, const char *query,
				      const struct upload *upload)
{
	const struct push_settings *settings = pusher->settings;
	uint64_t start = clock_ns(CLOCK_MONOTONIC);

	for (uint64_t backoff = FIRST_BACKOFF;; backoff = MIN(2 * backoff, LONGEST_BACKOFF)) {
		struct reply reply = post_once(pusher, query, upload);
		uint64_t spent = clock_ns(CLOCK_MONOTONIC) - start;
		uint64_t delay = MAX(with_jitter(backoff), reply.retry_after);

		if (reply.verdict == REPLY_ACCEPTED && backoff > FIRST_BACKOFF)
			note(pusher->diagnostics, NOTE_INFO, "sending again, after %s",
			     units_duration(spent).text);
		if (reply.verdict != REPLY_TRY_LATER || wants_to_stop() ||
		    (!settings->follows && spent + delay > settings->patience))
			return reply;
		if (backoff == FIRST_BACKOFF)
			note(pusher->diagnostics, NOTE_WARNING, "%s; trying again",
			     reply.reason->message);
		pause_for(pusher, delay);
		if (wants_to_stop())
			return reply;
		error_free(reply.reason);
	}
}

static uint64_t hash_of_upload(const struct upload *upload)
{
	AUTO(free)
	char *key = mem_printf("%s %s/%s", upload->type, upload->container, upload->service);

	return XXH3_64bits(key, strlen(key)) | 1; // Never WHOLE_TRACE.
}

static void note_failure(struct pusher *pusher, uint64_t trace, struct error *err)
{
	note(pusher->diagnostics, NOTE_WARNING, "%s", err->message);
	error_free(err);
	intern_id(&pusher->failed, trace);
	pusher->result->failed = pusher->failed.count;
}

static bool has_failed(const struct pusher *pusher, uint64_t trace)
{
	return intern_find(&pusher->failed, trace) != INTERN_NONE;
}

static struct error *send_uploads(struct pusher *pusher, const char *path, uint64_t trace,
				  const struct uploads *uploads)
{
	vector_each (upload, &uploads->list) {
		struct delivery delivery = { trace, hash_of_upload(upload) };
		AUTO(free) char *query = ingest_query(uploads, upload, &pusher->settings->labels);

		if (wants_to_stop())
			return NULL;
		if (journal_has(&pusher->journal, delivery))
			continue;
		struct reply reply = post_with_retries(pusher, query, upload);

		if (reply.verdict == REPLY_ACCEPTED) {
			pusher->result->profiles++;
			TRY(journal_add(&pusher->journal, delivery));
		} else if (reply.verdict == REPLY_BAD_PROFILE) {
			note_failure(pusher, trace,
				     error_wrap(reply.reason, "%s: the profile of %s is left out",
						path, upload->service));
		} else if (reply.verdict == REPLY_TRY_LATER && wants_to_stop()) {
			error_free(reply.reason);
			return NULL;
		} else {
			return error_wrap(
				reply.verdict == REPLY_BAD_SETUP
					? reply.reason
					: error_advise(reply.reason,
						       "run it again to send the rest, or "
						       "give --follow to keep trying"),
				"cannot push to %s", client_endpoint(pusher->client));
		}
	}
	if (has_failed(pusher, trace))
		return NULL;
	pusher->result->traces++;
	return journal_add(&pusher->journal, (struct delivery){ trace, WHOLE_TRACE });
}

// A period's name is never reused, so the name alone identifies it. Any other file is identified by
// its size and first bytes.
static uint64_t hash_of_trace(const char *path)
{
	const char *name = path_base(path);
	SCOPED(vector_free) byte_buffer start = { 0 };
	struct stat status = { 0 };

	if (period_parse_name(name, &(struct period){ 0 }))
		return XXH3_64bits(name, strlen(name)) & ~(uint64_t)IS_BY_CONTENT;
	error_free(file_read(path, HASHED_BYTES, &start));
	if (stat(path, &status) || !start.count)
		buffer_append(&start, name, strlen(name));
	return XXH3_64bits_withSeed(start.items, start.count, status.st_size) | IS_BY_CONTENT;
}

static struct error *push_trace(struct pusher *pusher, const char *path)
{
	uint64_t trace = hash_of_trace(path);

	intern_id(&pusher->present, trace);
	if (journal_has(&pusher->journal, (struct delivery){ trace, WHOLE_TRACE })) {
		pusher->result->earlier++;
		return NULL;
	}
	if (has_failed(pusher, trace) || wants_to_stop())
		return NULL;

	SCOPED(uploads_deinit) struct uploads uploads = { 0 };
	SCOPED(fd_close) int fd = file_open_regular(path, 0);
	struct stat status;

	if (fd < 0 && errno == ENOENT) // The recorder has removed it.
		return NULL;
	// A recorder locks a file before it writes to it, and may have finished it since the hash.
	if (fd >= 0 && ((!fstat(fd, &status) && !status.st_size) || trace_is_being_written(fd) ||
			hash_of_trace(path) != trace)) {
		pusher->result->unfinished++;
		return NULL;
	}
	struct error *err = fd < 0 ? error_system(errno, "cannot open %s", path)
				   : uploads_make(fd, path, pusher->settings->service,
						  pusher->diagnostics, &uploads);

	fd_close(&fd); // Its room on the disk is not to be held while the server is down.
	if (!err)
		return send_uploads(pusher, path, trace, &uploads);
	note_failure(pusher, trace, err);
	return NULL;
}

static bool is_gone(void *context, uint64_t trace)
{
	const struct pusher *pusher = context;

	return !(trace & IS_BY_CONTENT) && intern_find(&pusher->present, trace) == INTERN_NONE;
}

static struct error *push_folder(struct pusher *pusher)
{
	SCOPED(names_free) name_list names = { 0 };
	const char *folder = pusher->settings->path;
	int code = folder_names(folder, &names);

	if (code)
		return error_system(code, "cannot read %s", folder);
	intern_clear(&pusher->present);
	pusher->result->unfinished = 0;
	vector_each (name, &names) {
		AUTO(free) char *path = mem_printf("%s/%s", folder, *name);

		if (text_ends_with(*name, ".data"))
			TRY(push_trace(pusher, path));
	}
	journal_compact(&pusher->journal, is_gone, pusher);
	return NULL;
}

// There is one for each folder of traces, server and tenant.
static struct error *open_journal(struct pusher *pusher, bool is_folder)
{
	const struct push_settings *settings = pusher->settings;
	AUTO(free)
	char *folder = is_folder ? mem_strdup(settings->path) : path_beside(settings->path, ".");
	AUTO(free) char *resolved = settings->state ? realpath(folder, NULL) : NULL;
	AUTO(free)
	char *key = mem_printf("%s %s %s", client_endpoint(pusher->client),
			       settings->server.tenant ?: "", resolved ?: "");
	AUTO(free)
	char *path = mem_printf("%s/.pushed-%016" PRIx64, settings->state ?: folder,
				(uint64_t)XXH3_64bits(key, strlen(key)));

	return journal_open(path, &pusher->journal);
}

struct error *push(const struct push_settings *settings, const struct diagnostics *diagnostics,
		   struct push_result *out)
{
	SCOPED(pusher_deinit)
	struct pusher pusher = { settings, diagnostics, out, .journal.fd = -1,
				 .signals = watch_signals() };
	struct stat status;

	*out = (struct push_result){ 0 };
	TRY(client_create(&settings->server, wants_to_stop, diagnostics, &pusher.client));
	if (stat(settings->path, &status))
		return error_system(errno, "cannot open %s", settings->path);
	if (settings->follows && !S_ISDIR(status.st_mode))
		return error_usage("--follow watches a folder, and %s is none", settings->path);
	TRY(open_journal(&pusher, S_ISDIR(status.st_mode)));
	TRY(S_ISDIR(status.st_mode) ? push_folder(&pusher) : push_trace(&pusher, settings->path));
	while (settings->follows && !wants_to_stop()) {
		pause_for(&pusher, FOLLOW_INTERVAL + pusher.present.count * NS_PER_MS);
		TRY(push_folder(&pusher));
	}
	out->was_interrupted = wants_to_stop();
	return NULL;
}
