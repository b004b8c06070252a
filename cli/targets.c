#include "cli/targets.h"

#include <unistd.h>

#include "cli/output.h"
#include "events/event.h"
#include "record/settings.h"

enum {
	MAX_REPEATS = 10000
};

struct error *option_events(void *target, const char *value)
{
	return events_parse(value, target);
}

struct error *option_repeat(void *target, const char *value)
{
	TRY(option_positive(target, value));
	return *(uint64_t *)target > MAX_REPEATS ? error_usage("it takes at most %d", MAX_REPEATS)
						 : NULL;
}

static struct error *option_tasks(void *target, const char *value)
{
	return tasks_parse(value, target);
}

static struct error *option_processes(void *context, const char *value)
{
	struct target *target = context;

	target->own_pid = getpid();
	return processes_parse(value, &target->processes);
}

static struct error *option_cpus(void *target, const char *value)
{
	vector_free(target);
	return cpus_parse(value, target);
}

void target_add_options(struct target *target, struct options *options)
{
	const struct option_spec specs[] = {
		{ "pid", 'p', "PIDS", "Running processes and their children, by pid or name",
		  option_processes, target },
		{ "no-inherit", 'i', NULL, "Leave out child processes", option_set,
		  &target->excludes_children },
		{ "tid", 't', "TIDS", "Running threads", option_tasks, &target->threads },
		{ "all-cpus", 'a', NULL, "The whole machine", option_set, &target->all_cpus },
		{ "cpu", 'C', "CPUS", "Only these CPUs, such as 0,2-3", option_cpus,
		  &target->cpus },
		{ "cgroup", 'G', "NAME", "A cgroup, by its path under /sys/fs/cgroup", option_text,
		  &target->cgroup },
	};

	options_add(options, specs);
}

struct error *option_sampler(void *target, const char *value)
{
	static const char *const names[] = { "auto", "perf", PTRACE_SAMPLER };
	size_t index;

	TRY(choose_word(value, "sampler", names, ARRAY_SIZE(names), &index));
	*(enum sampler_choice *)target = index;
	return NULL;
}

struct error *option_heap(void *target, const char *value)
{
	struct record_settings *settings = target;

	settings->heap_interval = DEFAULT_HEAP_INTERVAL;
	settings->thins_heap_samples = !value;
	if (value)
		TRY(option_size(&settings->heap_interval, value));
	if (!settings->heap_interval || settings->heap_interval > 1 << 30)
		return error_usage("'%s' is not from 1, for every allocation, to 1G", value);
	return NULL;
}

struct error *check_heap_target(const struct record_settings *settings)
{
	if (!settings->heap_interval)
		return NULL;
	if (!target_is_command(&settings->target) || settings->target.cpus.count)
		return error_usage(
			"--heap loads a library into a program as it starts, so it needs "
			"a command, and neither running processes nor CPUs");
	if (settings->target.excludes_children)
		return error_usage(
			"--heap always follows children; choose processes in the report, "
			"with --pid or --comms");
	return NULL;
}
