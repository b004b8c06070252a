// tests/support/stacks.h: building programs with known answers, and asking a trace about them.
#pragma once

#include "tests/support/harness.h"
#include "tests/support/needs.h"

// Builds tests/programs/NAME.c as ./NAME.
void build_program(const char *name, const char *flags);

// Folded stacks, weighted by period. `options` names the trace.
const char *folded(const char *options);
// The weight of the stacks that hold these frames in this order, as in "main;leaf". The first
// frame of a stack is its command. Suffixes such as _[k] are ignored.
double weight_of(const char *stacks, const char *frames);
double share_of(const char *stacks, const char *frames);
