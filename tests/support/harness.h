// tests/support/harness.h: what every test program includes. Each test runs in a scratch folder
// of its own, with its own binary cache.
//
// Commands see $HWPROF, the binary under test, and $TESTS, the tests folder. They run from the
// project's root, as `make test` does.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/bytes.h"
#include "base/error.h"

#define TEST(name) static void name(void **state __attribute__((unused)))
#define IN_SCRATCH(name) cmocka_unit_test_setup_teardown(name, scratch_enter, scratch_leave)
// An argument to the test program is a pattern for the tests to run.
#define RUN_TESTS(tests, argc, argv) \
	(harness_start(argc, argv), cmocka_run_group_tests_name(__FILE__, tests, NULL, NULL))

void harness_start(int argc, char **argv);
int scratch_enter(void **state);
int scratch_leave(void **state);

// Frees the memory when the test ends, however it ends.
void *until_test_ends(void *memory);

bool is_sanitized(void); // Whether this build has AddressSanitizer or ThreadSanitizer.

// Until the test ends, it and each of its commands die past 256 MiB of address space or 10 seconds
// of CPU time. Does nothing under a sanitizer, which needs far more of both.
void cap_resources(void);

struct outcome {
	int status; // As a shell gives it.
	const char *out, *err;
};

// Runs a shell command. `shell` also fails the test unless its status is 0.
PRINTF_LIKE(1) struct outcome try_shell(const char *format, ...);
PRINTF_LIKE(1) struct outcome shell(const char *format, ...);

// Skip the test, and print what it needs. The condition, or the shell command that must succeed,
// asks the machine and never hwprof. CI fails on a skip that .ci/expected-skips does not list.
void skip_if(bool is_lacking, const char *needed);
void skip_unless(const char *command, const char *needed);
void need_program(const char *name);

struct bytes read_whole(const char *path);
void write_whole(const char *path, struct bytes content);

// A seeded stream of numbers (SplitMix64).
uint64_t random_next(uint64_t *seed);

void assert_no_error(struct error *err);
void assert_error(struct error *err, const char *part_of_message);
void assert_contains(const char *text, const char *part);
void assert_lacks(const char *text, const char *part);
void assert_between(double value, double low, double high);
