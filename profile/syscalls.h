// profile/syscalls.h: which system call a stack is in, going by its kernel frames.
#pragma once

#include "profile/profile.h"

// Returns an array with a name for each stack, as sampled by that event: the call's, "[none]" or
// "[unknown]".
uint32_t *name_syscalls(struct profile *profile, uint32_t event);
// False if a run of the event left out the kernel's frames, so that no stack shows a call.
bool syscalls_can_show(const struct profile *profile, uint32_t event);
