// cli/messages.h: everything that goes to standard error.
#pragma once

#include "base/diagnostics.h"
#include "base/error.h"

extern const struct diagnostics all_diagnostics;
extern const struct diagnostics warnings_only; // For -q.

// Prints and frees the error, if there is one, and returns the exit status for it.
int exit_status_of(struct error *err);
// Gives the status back, unless standard output could not be written.
int finish_output(int status);
