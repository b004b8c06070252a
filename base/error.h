// base/error.h: failures as values. A function that can fail returns an error that the caller
// owns, or NULL. The message says what failed, why, and what to do next.
#pragma once

#include "base/memory.h"

struct error {
	char *message;
	int code; // The errno behind it, or 0.
	bool usage; // The user asked for something that makes no sense.
};

MUST_USE PRINTF_LIKE(1) struct error *error_new(const char *format, ...);
MUST_USE PRINTF_LIKE(1) struct error *error_usage(const char *format, ...);
// "MESSAGE: No such file or directory"
MUST_USE PRINTF_LIKE(2) struct error *error_system(int code, const char *format, ...);

// Both pass NULL through. "CONTEXT: MESSAGE" and "MESSAGE; REMEDY".
MUST_USE PRINTF_LIKE(2) struct error *error_wrap(struct error *err, const char *format, ...);
MUST_USE PRINTF_LIKE(2) struct error *error_advise(struct error *err, const char *format, ...);

MUST_USE struct error *error_copy(const struct error *err); // Passes NULL through.
// Returns the first that is not NULL, and frees the other.
MUST_USE struct error *error_first(struct error *first, struct error *second);
void error_free(struct error *err);
DEFINE_AUTO(struct error *, error_free);

// Returns from the calling function if the call fails.
#define TRY(call)                                \
	do {                                     \
		struct error *failure_ = (call); \
		if (failure_)                    \
			return failure_;         \
	} while (0)
