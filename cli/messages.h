// cli/messages.h: everything that goes to standard error.
#pragma once

#include "base/diagnostics.h"
#include "base/error.h"

extern const struct diagnostics all_diagnostics;
extern const struct diagnostics warnings_only; // For -q.

// Lets a command finish, and so give its warnings, after the reader of its output has left, as
// `head` does. The two functions below then end hwprof by SIGPIPE.
void defer_broken_pipe(void);

// Prints and frees the error, if there is one, and returns the exit status for it.
int exit_status_of(struct error *err);
// Gives the status back, unless standard output could not be written.
int finish_output(int status);
