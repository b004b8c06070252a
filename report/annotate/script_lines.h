// report/annotate/script_lines.h: annotates a script's function, which has lines but no
// instructions.
#pragma once

#include "report/annotate/annotation.h"

// Adds the sampled lines and those around them, in order. `started_at` is when the first process
// that ran the function began, since 1970.
void script_lines_add(struct annotation *annotation, const struct annotation_request *request,
		      uint64_t started_at);
