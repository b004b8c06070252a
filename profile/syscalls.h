// profile/syscalls.h: which system call a stack is in, going by its kernel frames.
#pragma once

#include "profile/profile.h"

// Returns an array with a name for each stack: the call's, "[none]" or "[unknown]".
uint32_t *name_syscalls(struct profile *profile);
