// preload/sigio.h: if the user's queue of signals is full, the kernel sends SIGIO in place of a
// perf event's signal. By default that kills the program, so the library stands in for the default.
#pragma once

#include <signal.h>

void sigio_guard(void); // Does nothing if the program handles or ignores SIGIO.

// Turns the library's action, as sigaction gave it, back into the default.
void sigio_hide_guard(struct sigaction *action);
