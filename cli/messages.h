// cli/messages.h: everything that goes to standard error.
#pragma once

#include "base/error.h"
#include "base/notes.h"

extern const struct notes all_notes;
extern const struct notes warnings_only; // For -q.

// Prints and frees the error, if there is one, and returns the exit status for it.
int exit_status_of(struct error *err);
// Gives the status back, unless standard output could not be written.
int finish_output(int status);
