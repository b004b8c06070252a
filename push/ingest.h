// push/ingest.h: the query of a request to Pyroscope's /ingest.
#pragma once

#include "push/uploads.h"

typedef VECTOR(const char *) label_list; // Each is KEY=VALUE.

MUST_USE struct error *ingest_check_label(const char *label);
// The user's labels replace hwprof's own of the same name.
char *ingest_query(const struct uploads *uploads, const struct upload *upload,
		   const label_list *labels);
