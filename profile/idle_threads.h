// profile/idle_threads.h: finds the threads that had nothing to do throughout a recording. It needs
// what profile/wait_lengths.h does.
#pragma once

#include "profile/view.h"

// Returns an array that says whether each thread is idle, and sets *count to how many are. If the
// other threads hardly wait, none is marked, as hiding the idle ones would leave nothing to see.
bool *find_idle_threads(const struct view *view, uint32_t event, size_t *count);
