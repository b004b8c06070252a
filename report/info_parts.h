// report/info_parts.h: what info.c and info_processes.c share. Others use info.h.
#pragma once

#include "base/printer.h"
#include "profile/process_tree.h"

// Whether the input with that index, of `count`, is described.
bool info_shows_input(const struct printer *printer, size_t input, size_t count);
// `trees` has one for each run.
void info_add_processes(struct printer *printer, const struct profile *profile,
			const struct process_tree *trees);
