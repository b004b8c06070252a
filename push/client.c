#include "push/client.h"

#define CURL_DISABLE_TYPECHECK // Its macros cannot be called through a pointer.
#include <curl/curl.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/library.h"
#include "base/text.h"
#include "base/version.h"

#define TIME_TO_FINISH (2 * NS_PER_SECOND)

enum {
	CONNECT_SECONDS = 10,
	REQUEST_SECONDS = 60,
	LONGEST_RETRY_AFTER = 600,
	KEPT_ANSWER = 4096,
	SHOWN_ANSWER = 300,
	TELLING_TOKEN_LENGTH = 8,
};

// clang-format off
#define CURL_FUNCTIONS(F) \
	F(curl_easy_init) F(curl_easy_cleanup) F(curl_easy_setopt) F(curl_easy_perform) \
	F(curl_easy_getinfo) F(curl_easy_strerror) F(curl_slist_append) F(curl_slist_free_all) \
	F(curl_url) F(curl_url_cleanup) F(curl_url_set) F(curl_url_get) F(curl_free)
// clang-format on
DEFINE_LIBRARY(libcurl, "libcurl.so.4", CURL_FUNCTIONS);

#define SET(client, option, value) \
	(client)->library.curl_easy_setopt((client)->handle, CURLOPT_##option, value)

struct client {
	struct libcurl library;
	CURL *handle;
	struct curl_slist *headers;
	const struct server *server;
	char *endpoint;
	bool (*wants_to_stop)(void);
	uint64_t give_up_at; // Once it does.

	byte_buffer answer;
	char failure[CURL_ERROR_SIZE];
};

// "" if the URL lacks it.
static char *url_part(const struct libcurl *library, CURLU *url, CURLUPart which)
{
	char *part = NULL;

	library->curl_url_get(url, which, &part, 0);
	char *copy = mem_strdup(part ?: "");

	library->curl_free(part);
	return copy;
}

static bool is_loopback(const char *host)
{
	return strcmp(host, "localhost") == 0 || strcmp(host, "[::1]") == 0 ||
	       (text_starts_with(host, "127.") && !host[strspn(host, "0123456789.")]);
}

// No message repeats the URL, which may hold a secret until it has been checked.
static struct error *set_endpoint(struct client *client, const struct diagnostics *diagnostics)
{
	const struct libcurl *library = &client->library;
	const char *typed = client->server->url;
	CURLU *url = mem_check(library->curl_url());
	bool is_valid = library->curl_url_set(url, CURLUPART_URL, typed, 0) == CURLUE_OK;
	AUTO(free) char *scheme = url_part(library, url, CURLUPART_SCHEME);
	AUTO(free) char *host = url_part(library, url, CURLUPART_HOST);
	AUTO(free) char *user = url_part(library, url, CURLUPART_USER);
	AUTO(free) char *password = url_part(library, url, CURLUPART_PASSWORD);
	AUTO(free) char *whole = url_part(library, url, CURLUPART_URL);

	library->curl_url_cleanup(url);
	if (!is_valid || (strcmp(scheme, "http") != 0 && strcmp(scheme, "https") != 0))
		return error_usage("--to takes a URL such as http://localhost:4040");
	if (*user || *password || strpbrk(typed, "?#"))
		return error_usage("--to takes no password or query, which all users could see; "
				   "give --user and --token-file");
	if (client->server->token && strcmp(scheme, "http") == 0 && !is_loopback(host))
		note(diagnostics, NOTE_WARNING, "the token goes to %s unencrypted; use https",
		     host);
	while (text_ends_with(whole, "/"))
		*strrchr(whole, '/') = '\0';
	client->endpoint = mem_printf(
		"%s%s", whole, text_ends_with(strstr(whole, "//") + 2, "/ingest") ? "" : "/ingest");
	return NULL;
}

static size_t keep_answer(const char *data, size_t size, size_t count, void *context)
{
	struct client *client = context;

	buffer_append(&client->answer, data, MIN(size * count, KEPT_ANSWER - client->answer.count));
	return size * count;
}

// To abandon a request at once would leave it unknown whether the server took it.
static int should_abort(void *context, curl_off_t to_receive, curl_off_t received,
			curl_off_t to_send, curl_off_t sent)
{
	struct client *client = context;
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	(void)to_receive, (void)received, (void)to_send, (void)sent;
	if (!client->give_up_at && client->wants_to_stop())
		client->give_up_at = now + TIME_TO_FINISH;
	return client->give_up_at && now >= client->give_up_at;
}

static void add_header(struct client *client, const char *name, const char *value)
{
	AUTO(free) char *line = mem_printf("%s: %s", name, value);

	client->headers = mem_check(client->library.curl_slist_append(client->headers, line));
}

// libcurl verifies certificates and host names, and follows no redirect, unless it is told to.
static void configure(struct client *client)
{
	const struct server *server = client->server;

	add_header(client, "Content-Type", "application/octet-stream");
	add_header(client, "Expect", ""); // An empty header is not sent.
	if (server->tenant)
		add_header(client, "X-Scope-OrgID", server->tenant);
	if (server->user) {
		SET(client, USERNAME, server->user);
		SET(client, PASSWORD, server->token);
	} else if (server->token) {
		SET(client, HTTPAUTH, CURLAUTH_BEARER);
		SET(client, XOAUTH2_BEARER, server->token);
	}
	if (server->certificates) {
		SET(client, CAINFO, server->certificates);
		SET(client, CAPATH, NULL);
	}
	SET(client, HTTPHEADER, client->headers);
	SET(client, USERAGENT, "hwprof/" HWPROF_VERSION);
	SET(client, CONNECTTIMEOUT, (long)CONNECT_SECONDS);
	SET(client, TIMEOUT, (long)REQUEST_SECONDS);
	SET(client, ERRORBUFFER, client->failure);
	SET(client, WRITEFUNCTION, keep_answer);
	SET(client, WRITEDATA, client);
	SET(client, XFERINFOFUNCTION, should_abort);
	SET(client, XFERINFODATA, client);
	SET(client, NOPROGRESS, 0L);
}

struct error *client_create(const struct server *server, bool (*wants_to_stop)(void),
			    const struct diagnostics *diagnostics, struct client **out)
{
	AUTO(client_destroy) struct client *client = mem_zalloc(sizeof(*client));

	client->server = server;
	client->wants_to_stop = wants_to_stop;
	TRY(error_advise(libcurl_load(&client->library), "install libcurl"));
	client->handle = mem_check(client->library.curl_easy_init());
	TRY(set_endpoint(client, diagnostics));
	configure(client);
	*out = TAKE(client);
	return NULL;
}

void client_destroy(struct client *client)
{
	if (!client)
		return;
	if (client->handle) {
		client->library.curl_easy_cleanup(client->handle);
		client->library.curl_slist_free_all(client->headers);
	}
	vector_free(&client->answer);
	free(client->endpoint);
	free(client);
}

const char *client_endpoint(const struct client *client)
{
	return client->endpoint;
}

static struct reply reply_to_failure(const struct client *client, CURLcode code)
{
	struct error *reason =
		error_new("%s", *client->failure ? client->failure
						 : client->library.curl_easy_strerror(code));

	if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE)
		return (struct reply){ REPLY_BAD_SETUP,
				       .reason = error_advise(
					       reason, "check the host's name, or name "
						       "its certificate authority with --cacert") };
	return (struct reply){ REPLY_TRY_LATER, .reason = reason };
}

// The answer's first line is shown, unless it may repeat our credentials.
static struct error *describe_status(const struct client *client, long status)
{
	const char *token = client->server->token;
	AUTO(free) char *answer = mem_copy(client->answer.items, client->answer.count);
	int length = MIN(strcspn(answer, "\r\n"), SHOWN_ANSWER);

	if (token && (strstr(answer, "Basic") ||
		      memmem(answer, strlen(answer), token, strnlen(token, TELLING_TOKEN_LENGTH))))
		length = 0;
	return error_new("the server answered %ld%s%.*s", status, length ? ": " : "", length,
			 answer);
}

static struct reply reply_to_status(const struct client *client, long status)
{
	if (status / 100 == 2)
		return (struct reply){ .verdict = REPLY_ACCEPTED };

	struct error *reason = describe_status(client, status);
	curl_off_t seconds = 0;

	client->library.curl_easy_getinfo(client->handle, CURLINFO_RETRY_AFTER, &seconds);
	if (status == 408 || status == 425 || status == 429 || status / 100 == 5)
		return (struct reply){ REPLY_TRY_LATER, reason,
				       MIN(MAX(seconds, 0), LONGEST_RETRY_AFTER) * NS_PER_SECOND };
	if (status == 400 || status == 413 || status == 422)
		return (struct reply){ REPLY_BAD_PROFILE, .reason = reason };
	reason = error_advise(reason, status == 401 || status == 403
					      ? "check the token, --user and --tenant"
					      : "check that --to is Pyroscope's own address");
	return (struct reply){ REPLY_BAD_SETUP, .reason = reason };
}

struct reply client_post(struct client *client, const char *query, struct bytes body)
{
	AUTO(free) char *url = mem_printf("%s?%s", client->endpoint, query);
	long status = 0;

	client->answer.count = 0;
	SET(client, URL, url);
	SET(client, POSTFIELDSIZE_LARGE, (curl_off_t)body.size);
	SET(client, POSTFIELDS, body.data);

	CURLcode code = client->library.curl_easy_perform(client->handle);

	// A status stands even if the rest of the answer was cut off.
	client->library.curl_easy_getinfo(client->handle, CURLINFO_RESPONSE_CODE, &status);
	return status >= 200 ? reply_to_status(client, status) : reply_to_failure(client, code);
}
