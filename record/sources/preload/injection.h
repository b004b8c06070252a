// record/sources/preload/injection.h: finds the library, and brings it into the command.
#pragma once

#include "record/settings.h"
#include "record/sources/preload/inbox.h"
#include "record/sources/ptrace/rate_limit.h"

struct injection {
	char *library; // Its path, as LD_PRELOAD takes it.
	int library_fd;
	struct inbox inbox;
	enum program_kind command_kind;
	char **environment; // For the command. NULL unless it takes the library.
};

// Fails if no program can have the library. Needs injection_close in any case. Without a rate, the
// library starts no timers.
MUST_USE struct error *injection_open(struct injection *injection,
				      const struct record_settings *settings,
				      const struct rate_limit *rate);
void injection_close(struct injection *injection);

// If the command does not take the library.
void injection_warn_of_unseen_heap(const struct injection *injection, const char *command,
				   const struct diagnostics *diagnostics);
