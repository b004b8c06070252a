// preload/signal_stack.h: makes sure that a sample never overflows a stack.
//
// A signal takes kilobytes of stack, which a coroutine may not have. So samples are taken on the
// alternate stack: the program's if it has one, and otherwise the library's, which is hidden from
// it.
#pragma once

#include "preload/library.h"

void signal_stack_install(struct thread_memory *memory); // For a thread that has none.
bool signal_stack_remove(struct thread_memory *memory); // False if it is in use.

// sigaltstack, as the program is to see it. Returns 0, or minus the errno.
long signal_stack_change(const stack_t *wanted, stack_t *old);
