// profile/critical_chain.h: what decided how long a build or a script took.
#pragma once

#include "profile/process_tree.h"

// Sets is_critical.
void critical_chain_mark(struct process_tree *tree);

// How long the run had no CPU to spare. False if that is not known. Needs the query's keep_load.
bool run_time_saturated(const struct run *run, uint64_t *out);
