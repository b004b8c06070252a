// tests/support/stacks.h: building programs with known answers, and asking a trace about them.
#pragma once

#include "tests/support/harness.h"
#include "tests/support/needs.h"

// `record -g` by an ordinary user, from a copy of hwprof in the test's folder. For shell()'s
// format.
#define RECORD_AS_NOBODY                                                                         \
	"cp -r \"$HWPROF\" \"${HWPROF%%/*}/lib\" . && chmod a+rwx . && XDG_CACHE_HOME=$PWD/own " \
	"setpriv --reuid=65534 --regid=65534 --clear-groups ./hwprof record -g "

// Builds tests/programs/NAME.c as ./NAME.
void build_program(const char *name, const char *flags);

// Folded stacks, weighted by period. `options` names the trace.
const char *folded(const char *options);
// The weight of the stacks that hold these frames in this order, as in "main;leaf". The first
// frame of a stack is its command. Suffixes such as _[k] are ignored.
double weight_of(const char *stacks, const char *frames);
double share_of(const char *stacks, const char *frames);
