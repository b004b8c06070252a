// push/uploads.h: makes the pprof profiles for one trace: one for each service, container and
// profile type. They hold names and sums, and no addresses, arguments or paths.
#pragma once

#include "base/bytes.h"
#include "base/diagnostics.h"
#include "base/error.h"

struct upload {
	char *service, *container; // The second is "" outside a container.
	char *type; // With those two, it tells the trace's uploads apart.
	char *body; // Compressed.
	size_t size;
};

// All zeros is empty.
struct uploads {
	char *host;
	long rank; // Or -1.
	uint64_t start, length; // In nanoseconds, the first since 1970.
	uint64_t frequency; // Or 0.
	VECTOR(struct upload) list;
};

// Unless `service` is NULL, everything is filed under it.
MUST_USE struct error *uploads_make(int trace, const char *name, const char *service,
				    const struct diagnostics *diagnostics, struct uploads *out);
void uploads_deinit(struct uploads *uploads);
