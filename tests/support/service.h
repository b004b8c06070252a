// tests/support/service.h: attaching to tests/programs/service.c while it runs.
#pragma once

#include "tests/support/stacks.h"

// A command that ends once the service has spent a known CPU time on a job.
#define RUN_JOB "timeout 60 sh -c ': >job; while test -e job; do sleep 0.05; done'"

// Builds the service, starts it with `start`, and runs `command` with its pid in $service. Fails
// the test if the service was harmed.
struct outcome with_service(const char *start, const char *command);

// That the folded stacks hold all the time of RUN_JOB, complete.
void assert_job_is_recorded(const char *stacks);
