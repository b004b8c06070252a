// tests/support/needs.h: asks the kernel whether a test can run, and skips the test if not.
//
// Nothing here may use hwprof or its modules, or a fault in them would skip the tests that find it.
#pragma once

#include <stdbool.h>

void need_root(void);
// Root, to become an ordinary user who is held to this kernel.perf_event_paranoid.
void need_root_and_paranoid(int level);
void need_two_cpus(void); // CPUs 0 and 1.
void need_real_time_priority(void);

void need_perf_events(void);
void need_kernel_samples(void); // And the addresses of the kernel's symbols.
void need_system_wide_events(void);
bool has_pmu(void);
// Whether samples can hold a group's values in the threads that a program starts (Linux 6.12).
bool has_inherited_group_reads(void);

void need_bpf_snprintf(void);
void need_bpf_on_samples(void);
void need_mbind(void);

void need_ptrace(void); // All that the ptrace sampler asks of the kernel.
void need_attaching(void); // That too, and to a process that is not a descendant.
