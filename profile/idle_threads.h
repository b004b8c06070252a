// profile/idle_threads.h: finds the threads that had nothing to do throughout a recording. It needs
// what profile/wait_lengths.h does.
#pragma once

#include "profile/view.h"

// Returns an array that says it of each thread, and sets *count. If the other threads have next to
// no waits, none is marked: those of the idle ones are then all there is to see.
bool *find_idle_threads(const struct view *view, uint32_t event, size_t *count);
