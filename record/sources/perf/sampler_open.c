// Opens the sampler's events: on each CPU, for each of the target's threads or for its cgroup.
#include <errno.h>
#include <sys/ioctl.h>

#include "base/file.h"
#include "events/open.h"
#include "os/cgroups.h"
#include "record/sources/perf/sampler_state.h"

enum {
	// A thread that is created by one that has not been reached yet shows up in the next scan.
	MAX_SCANS = 4,
};

// How events are to be opened.
struct open_options {
	pid_t task;
	bool is_cgroup, waits_for_exec;
};

static struct perf_event_attr as_opened(const struct sampler *sampler, struct perf_event_attr attr,
					const struct open_options *options)
{
	attr.read_format |= sampler->plan->read_format;
	target_set_inheritance(&sampler->settings->target, &attr);
	attr.disabled = true;
	attr.enable_on_exec = options->waits_for_exec && !sampler->settings->delay;
	return attr;
}

static struct error *record_event_id(struct sampler *sampler, int event, uint32_t index)
{
	uint64_t id = 0;

	if (ioctl(event, PERF_EVENT_IOC_ID, &id))
		return error_system(errno, "cannot identify an event");
	intern_item(&sampler->ids, id)->index = index;
	if (jitter_suits(event_attr_at(sampler, index)))
		jitter_add(&sampler->jitter, &sampler->channels[SAMPLES], id);
	return NULL;
}

static struct error *bpf_failure(int code, const char *what)
{
	return error_advise(error_system(code, "cannot connect the BPF program to %s", what),
			    "`--call-graph dwarf,60K` records without it");
}

// These events count nothing, and write only what the program gives them.
static struct error *open_output(struct sampler *sampler, int cpu, uint32_t index)
{
	bool is_of_waits = index == wait_output_index(sampler);
	struct event_scope scope = { -1, false, cpu, -1 };
	int fd = channel_open(&sampler->channels[SAMPLES], *event_attr_at(sampler, index), &scope,
			      output_index(sampler));

	if (fd < 0 || !(is_of_waits ? wait_programs_set_output(&sampler->wait_programs, cpu, fd)
				    : capture_program_set_output(&sampler->program, cpu, fd)))
		return bpf_failure(errno, "the rings");
	return record_event_id(sampler, fd, index);
}

static struct error *open_outputs_on(struct sampler *sampler, int cpu)
{
	if (sampler->bpf_use == BPF_USE_ACTIVE)
		TRY(open_output(sampler, cpu, output_index(sampler)));
	return sampler->wait_programs.loaded ? open_output(sampler, cpu, wait_output_index(sampler))
					     : NULL;
}

struct error *sampler_open_outputs(struct sampler *sampler)
{
	struct perf_event_attr *of_waits = &sampler->wait_output_attr;

	sampler->output_attr = capture_output_attr();
	sampler->output_attr.read_format = sampler->plan->read_format;
	*of_waits = wait_output_attr(event_attr_at(sampler, wait_index(sampler)));
	of_waits->sample_stack_user =
		capture_program_kernel_copy(&sampler->program, of_waits, sampler->stack_copy);
	capture_program_set_sizes(&sampler->program, sampler->stack_copy,
				  sampler->rings.layout.later.samples);
	vector_each (cpu, &sampler->cpus)
		TRY(open_outputs_on(sampler, *cpu));
	return NULL;
}

static bool attach_program(const struct sampler *sampler, uint32_t index, int event)
{
	if (sampler->wait_programs.loaded && index == wait_index(sampler))
		return wait_programs_attach_event(&sampler->wait_programs, event);
	return !capture_program_serves(&sampler->program, event_attr_at(sampler, index)) ||
	       capture_program_attach(&sampler->program, event);
}

static struct error *open_samplers(struct sampler *sampler, const struct open_options *options,
				   struct event_scope scope)
{
	int leader = -1;

	for (uint32_t index = 0; index < sampler->plan->events.count; index++) {
		const struct event *event = &sampler->plan->events.items[index];
		struct perf_event_attr attr = as_opened(sampler, event->attr, options);

		leader = event->follows_leader ? leader : -1;
		if (!cpus_allow(&event->cpus, scope.cpu) || (event->follows_leader && leader < 0))
			continue;
		attr.sample_stack_user =
			capture_program_kernel_copy(&sampler->program, &attr, sampler->stack_copy);
		if (event->follows_leader)
			attr.disabled = attr.enable_on_exec = false;
		scope.group = leader;

		int fd = channel_open(&sampler->channels[SAMPLES], attr, &scope, index);

		if (fd < 0)
			return event_refusal(errno, event->name, &attr,
					     scope.is_cgroup ? -1 : scope.task);
		leader = leader < 0 ? fd : leader;
		TRY(record_event_id(sampler, fd, index));
		if (!attach_program(sampler, index, fd))
			return bpf_failure(errno, event->name);
	}
	return NULL;
}

// On every CPU and in every cgroup: a process may map a file, or wake, where it is not sampled.
static struct error *open_trackers(struct sampler *sampler, const struct open_options *options,
				   struct event_scope scope)
{
	struct perf_event_attr attr = as_opened(sampler, sampler->tracker.attr, options);

	scope.task = scope.is_cgroup ? -1 : scope.task;
	scope.is_cgroup = false;
	attr.disabled = attr.enable_on_exec = options->waits_for_exec;
	if (channel_open(&sampler->channels[TRACKING], attr, &scope, 0) < 0)
		return event_refusal(errno, sampler->plan->events.items[0].name, &attr, scope.task);
	attr = as_opened(sampler, sampler->switch_attr, options);
	if (sampler->channels[SWITCHES].rings &&
	    channel_open(&sampler->channels[SWITCHES], attr, &scope, 0) < 0)
		return event_refusal(errno, OFF_CPU_EVENT, &attr, scope.task);
	return NULL;
}

static struct error *open_on_cpu(struct sampler *sampler, struct open_options options, int cpu)
{
	struct event_scope scope = { options.task, options.is_cgroup, cpu, -1 };

	TRY(open_trackers(sampler, &options, scope));
	return cpus_allow(&sampler->settings->target.cpus, cpu)
		       ? open_samplers(sampler, &options, scope)
		       : NULL;
}

// An inherited event can only have a ring if it is tied to a CPU.
static struct error *open_on_each_cpu(struct sampler *sampler, struct open_options options)
{
	vector_each (cpu, &sampler->cpus)
		TRY(open_on_cpu(sampler, options, *cpu));
	return NULL;
}

static struct error *open_on_tasks(struct sampler *sampler)
{
	const struct target *target = &sampler->settings->target;
	SCOPED(intern_free) INTERN(struct { pid_t key; }) reached = { 0 };
	size_t before = SIZE_MAX, outputs = sampler->ids.count;

	for (int scan = 0; scan < MAX_SCANS && reached.count != before; scan++) {
		SCOPED(vector_free) task_list threads = { 0 };

		before = reached.count;
		target_list_threads(target, &threads);
		vector_each (tid, &threads) {
			if (intern_find(&reached, *tid) != INTERN_NONE)
				continue;
			intern_id(&reached, *tid);
			sampler->may_overlap |= scan > 0;

			struct error *err =
				open_on_each_cpu(sampler, (struct open_options){ .task = *tid });

			if (err && err->code != ESRCH)
				return err;
			error_free(err); // It has ended.
		}
	}
	return sampler->ids.count > outputs
		       ? NULL
		       : error_new("the target has ended before it could be sampled");
}

struct error *sampler_open_target(struct sampler *sampler, pid_t command)
{
	const struct target *target = &sampler->settings->target;
	SCOPED(fd_close) int cgroup = -1;

	if (target_is_command(target))
		return open_on_each_cpu(sampler,
					(struct open_options){ command, .waits_for_exec = true });
	if (target_has_tasks(target))
		return open_on_tasks(sampler);
	if (target->cgroup)
		TRY(cgroup_open(target->cgroup, &cgroup));
	return open_on_each_cpu(sampler, (struct open_options){ cgroup, .is_cgroup = cgroup >= 0 });
}

struct error *sampler_reopen_cpu(struct sampler *sampler, int cpu)
{
	const struct target *target = &sampler->settings->target;
	SCOPED(fd_close) int cgroup = -1;

	if (target->cgroup)
		TRY(cgroup_open(target->cgroup, &cgroup));
	TRY(open_outputs_on(sampler, cpu));
	return open_on_cpu(sampler, (struct open_options){ cgroup, .is_cgroup = cgroup >= 0 }, cpu);
}
