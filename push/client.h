// push/client.h: posts to one server, through libcurl. Nothing that it returns holds the token.
#pragma once

#include "base/bytes.h"
#include "base/diagnostics.h"
#include "base/error.h"

struct server {
	const char *url; // /ingest is added, unless it ends so.
	// Each of these may be NULL.
	const char *token;
	const char *user; // Makes the token a password, for basic authentication.
	const char *tenant;
	const char *certificates; // A file of authorities to trust, in place of the system's.
};

enum verdict {
	REPLY_ACCEPTED,
	REPLY_TRY_LATER,
	REPLY_BAD_PROFILE, // Others may yet be accepted.
	REPLY_BAD_SETUP, // None will be.
};

struct reply {
	enum verdict verdict;
	struct error *reason; // Unless it was accepted. The caller owns it.
	uint64_t retry_after; // What the server asked for, in nanoseconds; or 0.
};

struct client;

// Borrows the server's description. `wants_to_stop` is asked during a request, which then gets a
// little longer to finish.
MUST_USE struct error *client_create(const struct server *server, bool (*wants_to_stop)(void),
				     const struct diagnostics *diagnostics, struct client **out);
void client_destroy(struct client *client);
DEFINE_AUTO(struct client *, client_destroy);

const char *client_endpoint(const struct client *client);
struct reply client_post(struct client *client, const char *query, struct bytes body);
