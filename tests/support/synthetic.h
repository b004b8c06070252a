// tests/support/synthetic.h: a server made of plain files in the scratch folder, on which the real
// binary runs. Nothing in it was captured from a real machine.
//
// It has two sockets of one core and two threads: CPUs 0 and 2, and CPUs 1 and 3. Its counters and
// its clock are those of tests/programs/synthetic_kernel.c.
#pragma once

#include "tests/support/harness.h"

#define SYNTHETIC_HWPROF                                                            \
	"env HWPROF_SYSROOT=. XDG_CONFIG_HOME=/nonexistent LD_PRELOAD=./kernel.so " \
	"ASAN_OPTIONS=verify_asan_link_order=0 $HWPROF "

void synthetic_plant(const char *folder, const char *files); // Takes PATH=CONTENT words.
// Starts afresh, as a CPU family of docs/reference/metrics.md or "other", with no PMU.
void synthetic_become(const char *family);
void synthetic_add_pmu(const char *name, unsigned type, const char *files);

// The counters have counted this much once the span has passed.
void synthetic_set_span(double seconds);
void synthetic_count(unsigned type, uint64_t config, int cpu, double count);
void synthetic_count_in_turns(unsigned type, uint64_t config, int cpu, double count,
			      unsigned percentage);

// Runs `stat` on a shell script, after which the span has passed. The figures go to `out`.
struct outcome synthetic_stat(const char *options, const char *script);
// In the output of -x, by "SOCKET,PART,METRIC". NAN if it is empty.
double synthetic_figure(const char *csv, const char *key);
