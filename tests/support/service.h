// tests/support/service.h: attaching to tests/programs/service.c while it runs.
#pragma once

#include "tests/support/stacks.h"

// A command that ends once the service has spent a known CPU time on a job.
#define RUN_JOB \
	"timeout 60 sh -c ': >job; while test -e job || test -e started; do sleep 0.05; done'"

// Builds the service, starts it with `start`, and runs `command` with its pid in $service. Fails
// the test if the service was harmed.
struct outcome with_service(const char *start, const char *command);

// That the folded stacks hold the time of RUN_JOB: on a thread that was running before hwprof
// attached, and on one that started afterwards.
void assert_old_thread_is_recorded(const char *stacks);
void assert_new_thread_is_recorded(const char *stacks);
