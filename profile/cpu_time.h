// profile/cpu_time.h: checks the CPU time that a run ended with against the rest of its trace.
#pragma once

#include "profile/profile.h"

// Withdraws the time if it leaves out some of the processes that were sampled. The recorder cannot
// always tell, and older ones never did.
void run_check_cpu_time(const struct profile *profile, struct run *run);
