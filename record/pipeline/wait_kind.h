// record/pipeline/wait_kind.h: says what a blocked thread is waiting for.
#pragma once

#include "format/rows.h"

// By the system call that a thread on this machine is in. WAIT_OTHER for one that says nothing.
enum trace_wait wait_kind_of_call(uint32_t tid, long number, uint64_t first_argument);
// By the name of a function on the kernel's stack, which may be a system call's entry point.
enum trace_wait wait_kind_of_function(const char *name);
