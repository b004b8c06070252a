#include "tests/support/stacks.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "events/open.h"

void build_program(const char *name, const char *flags)
{
	need_program("cc");
	shell("cc -O2 -pthread -o %s \"$TESTS/programs/%s.c\" %s", name, name, flags);
}

static void need_sampling(bool of_kernel)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = PERF_TYPE_SOFTWARE,
					.exclude_kernel = !of_kernel };

	skip_unless(event_probe(&attr) ? "false" : "true",
		    of_kernel ? "kernel samples" : "perf_event_open");
}

void need_perf_events(void)
{
	need_sampling(false);
}

void need_kernel_samples(void)
{
	need_sampling(true);
	skip_unless("grep -qv '^0* ' /proc/kallsyms", "addresses in /proc/kallsyms");
}

void skip_if_slowed(const char *recorder_said)
{
	skip_unless(strstr(recorder_said, "Hz from here on") ? "false" : "true",
		    "a machine fast enough to keep the sampling rate");
}

static bool may_trace_a_child(void)
{
	pid_t child = fork();

	if (!child)
		_exit(pause());
	assert_true(child > 0);
	bool is_allowed = ptrace(PTRACE_SEIZE, child, 0, 0) == 0;

	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	return is_allowed;
}

void need_ptrace(void)
{
	skip_unless(may_trace_a_child() ? "true" : "false", "ptrace");
}

void need_system_wide_events(void)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .type = PERF_TYPE_SOFTWARE };
	SCOPED(fd_close) int fd = syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0);

	skip_unless(fd >= 0 ? "true" : "false", "the right to measure a whole CPU");
}

const char *folded(const char *options)
{
	return shell("\"$HWPROF\" export --format folded --weight period %s", options).out;
}

static bool holds_in_order(char *stack, const char *frames)
{
	while (stack && *frames) {
		const char *frame = strsep(&stack, ";");
		size_t length = strcspn(frames, ";");

		if (strncmp(frame, frames, length) == 0 &&
		    (!frame[length] || strncmp(frame + length, "_[", 2) == 0))
			frames += length + (frames[length] == ';');
	}
	return !*frames;
}

double weight_of(const char *stacks, const char *frames)
{
	AUTO(free) char *copy = mem_strdup(stacks);
	double weight = 0;

	for (char *rest = copy; rest && *rest;) {
		char *line = strsep(&rest, "\n"), *space = strrchr(line, ' ');

		assert_non_null(space);
		*space = '\0';
		weight += holds_in_order(line, frames) ? strtod(space + 1, NULL) : 0;
	}
	return weight;
}

double share_of(const char *stacks, const char *frames)
{
	double total = weight_of(stacks, "");

	assert_true(total > 0);
	return weight_of(stacks, frames) / total;
}
