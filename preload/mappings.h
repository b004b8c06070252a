// preload/mappings.h: tells the recorder what is mapped.
//
// The recorder reads a process's mappings soon after each sample. It would be too late for code
// that goes away at once, so the process sends them itself at its start, and before an exit, an
// exec or a dlclose.
#pragma once

#include "preload/library.h"

// Not for the signal handler: another thread could notice the descriptor that these open.
void mappings_send(const struct sampled_thread *thread);
void mappings_send_if_sampled(const struct sampled_thread *thread);
