// preload/handler.h: the library's signal handlers, which it installs without the C library.
#pragma once

#include "preload/library.h"

// The handler runs on the alternate stack with all signals blocked, so none of the program's
// handlers can see it.
struct kernel_sigaction handler_action(void (*handler)(int number, siginfo_t *info, void *context));

// Gives the signal's action until now. With NULL, it changes nothing.
struct kernel_sigaction handler_exchange(int number, const struct kernel_sigaction *action);
