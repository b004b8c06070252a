// push/push.h: sends finished traces to Grafana Pyroscope, each once.
#pragma once

#include "push/client.h"
#include "push/ingest.h"

struct push_settings {
	const char *path; // A trace, or a folder of them.
	struct server server;
	label_list labels;
	const char *service; // Or NULL, for each process's own.
	const char *state; // The folder for the journal, or NULL for that of the traces.
	bool follows; // Waits for more traces, and for the server, until it is told to stop.
	uint64_t patience; // Otherwise, for how long a request is tried.
};

struct push_result {
	uint64_t profiles, traces; // Sent now.
	uint64_t earlier; // Traces that had been sent before.
	uint64_t failed; // Traces that were refused or could not be read. A warning has said why.
	uint64_t unfinished; // Traces that are still being recorded.
	bool was_interrupted;
};

// Blocks SIGINT and SIGTERM, and returns soon after either has come.
MUST_USE struct error *push(const struct push_settings *settings,
			    const struct diagnostics *diagnostics, struct push_result *out);
