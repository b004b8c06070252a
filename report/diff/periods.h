// report/diff/periods.h: lets the files of a rotating recording stand as the runs of a comparison.
// They differ in length, as a span cuts those at its ends, so each cost is scaled to one length.
#pragma once

#include "report/diff/run_sets.h"

// Adds each job that is under half as long as the longest to its neighbour. They must be in order.
void periods_join_short(job_list *jobs);
// Scales the buckets of each job that counts to the length of the longest run, and returns that.
// What is in use on the heap does not add up over time, so it is averaged.
uint64_t periods_equalise(struct profile *profile, const struct run_sets *run_sets);
