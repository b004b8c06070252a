// report/annotate/targets.h: names the addresses that a binary's calls and jumps lead to.
#pragma once

#include "symbolize/build_files.h"

struct targets;

// The build's binary must be at hand. Names are lent from its files.
struct targets *targets_create(struct build_files *files);
void targets_destroy(struct targets *targets);

// The mangled name of the symbol or PLT stub that holds the address, or NULL.
const char *targets_find(struct targets *targets, uint64_t address, uint64_t *offset);
// The same for the function that an x86-64 GOT slot is relocated to.
const char *targets_find_slot(const struct targets *targets, uint64_t slot);
