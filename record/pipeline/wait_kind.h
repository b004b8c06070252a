// record/pipeline/wait_kind.h: says what a blocked thread is waiting for.
#pragma once

#include "format/rows.h"
#include "record/unwind/arch.h"

// The DWARF number of the register for it, in a system call.
static inline unsigned third_argument_of(const struct arch *arch)
{
	return arch == &arch_x86_64 ? 1 : 2;
}

// By the name of a system call, such as "futex". WAIT_OTHER for one that says nothing.
enum trace_wait wait_kind_of_call(const char *name);
// By the name of a function on the kernel's stack, which may be a system call's entry point.
enum trace_wait wait_kind_of_function(const char *name);
