#include "record/sources/perf/sampler.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/units.h"
#include "events/open.h"
#include "os/cgroups.h"
#include "record/bpf/captures.h"
#include "record/bpf/program.h"
#include "record/sources/perf/counters.h"
#include "record/sources/perf/decode.h"
#include "record/sources/perf/dedup.h"
#include "record/sources/perf/hotplug.h"
#include "record/sources/perf/ring_sizes.h"
#include "record/sources/perf/tracker.h"
#include "record/sources/perf/waiting_threads.h"

#define RING_RETRY_INTERVAL (50 * NS_PER_MS)

enum {
	// A thread that is created by one that has not been reached yet shows up in the next scan.
	MAX_SCANS = 4,
	NOTABLE_SHARING_PERCENT = 90,
	MOST_PAUSE_MS = 20,
};

struct sampler {
	const struct record_settings *settings;
	const struct record_plan *plan;
	pid_t command;
	cpu_list cpus;
	uint32_t stack_copy;
	struct channel channels[CHANNEL_KINDS];
	struct cpu_rings rings;
	struct hotplug hotplug;
	bool is_on;
	struct perf_event_attr switch_attr;
	struct tracker tracker;
	event_id_table ids;
	bool may_overlap;
	enum trace_bpf bpf_use;
	struct capture_program program;
	struct perf_event_attr output_attr, wait_output_attr;
	struct wait_programs wait_programs;
	struct waiting_threads waiting; // Only with --off-cpu.
	const struct stack_tops *tops;

	struct counters counters; // These three are for the thread that drains samples.
	struct captures captures;
	struct dedup dedup;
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

static struct error *identify(struct sampler *sampler, int event, uint32_t index)
{
	uint64_t id = 0;

	if (ioctl(event, PERF_EVENT_IOC_ID, &id))
		return error_system(errno, "cannot identify an event");
	intern_item(&sampler->ids, id)->index = index;
	return NULL;
}

// The BPF program's output events are numbered after those of the plan.
static uint32_t output_index(const struct sampler *sampler)
{
	return sampler->plan->events.count;
}

// With --off-cpu.
static uint32_t wait_index(const struct sampler *sampler)
{
	return sampler->plan->events.count - 1;
}

static uint32_t wait_output_index(const struct sampler *sampler)
{
	return output_index(sampler) + 1;
}

static const struct perf_event_attr *attr_of(const struct sampler *sampler, uint32_t index)
{
	if (index == wait_output_index(sampler))
		return &sampler->wait_output_attr;
	return index == output_index(sampler) ? &sampler->output_attr
					      : &sampler->plan->events.items[index].attr;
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
	int fd = channel_open(&sampler->channels[SAMPLES], *attr_of(sampler, index), &scope,
			      output_index(sampler));

	if (fd < 0 || !(is_of_waits ? wait_programs_set_output(&sampler->wait_programs, cpu, fd)
				    : capture_program_set_output(&sampler->program, cpu, fd)))
		return bpf_failure(errno, "the rings");
	return identify(sampler, fd, index);
}

static struct error *open_outputs_on(struct sampler *sampler, int cpu)
{
	if (sampler->bpf_use == BPF_USE_ACTIVE)
		TRY(open_output(sampler, cpu, output_index(sampler)));
	return sampler->wait_programs.loaded ? open_output(sampler, cpu, wait_output_index(sampler))
					     : NULL;
}

static struct error *open_outputs(struct sampler *sampler)
{
	struct perf_event_attr *of_waits = &sampler->wait_output_attr;

	sampler->output_attr = capture_output_attr();
	sampler->output_attr.read_format = sampler->plan->read_format;
	*of_waits = wait_output_attr(attr_of(sampler, wait_index(sampler)));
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
	return !capture_program_serves(&sampler->program, attr_of(sampler, index)) ||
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
		TRY(identify(sampler, fd, index));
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

static struct error *open_on_target(struct sampler *sampler, pid_t command)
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

static void add_capture(struct sampler *sampler, struct observation *observed, bool is_wait_output)
{
	const struct capture_end *end = captures_complete(
		&sampler->captures, observed,
		is_wait_output ? wait_output_slot(&observed->sample) : STATE_OF_SAMPLES);
	const struct stack_top *top = &sampler->tops->by_tid[observed->tid % STACK_TOP_SLOTS];

	// The program's thread ids differ from hwprof's if that runs in a container.
	if (end)
		sampler->program.control->roots[end->root_slot % CAPTURE_ROOT_SLOTS] =
			(struct capture_root){ top->sp, top->return_address };
}

static void on_sample_record(void *context, struct bytes record)
{
	struct sampler *sampler = context;
	const struct event *events = sampler->plan->events.items;
	uint64_t id = perf_record_id(record, &events[0].attr);
	uint32_t known = intern_find(&sampler->ids, id);
	uint32_t index = known == INTERN_NONE ? 0 : sampler->ids.items[known].index;
	bool is_output = index == output_index(sampler);
	bool is_wait_output = index == wait_output_index(sampler);
	const struct perf_event_attr *attr = attr_of(sampler, index);
	struct observation observed;

	if (!perf_record_decode(record, attr, &observed))
		return;
	if (observed.kind == OBSERVED_SAMPLE && is_output) {
		captures_add(&sampler->captures, &observed);
		return;
	}
	if (observed.kind == OBSERVED_SAMPLE && known == INTERN_NONE)
		observed = (struct observation){ OBSERVED_LOSS, .time = observed.time,
						 .loss = { .kind = LOSS_SAMPLES, .count = 1 } };
	if (observed.kind == OBSERVED_SAMPLE) {
		observed.sample.event = is_wait_output ? wait_index(sampler) : index;
		if (capture_program_serves(&sampler->program, attr))
			add_capture(sampler, &observed, is_wait_output);
		counters_apply(&sampler->counters, &sampler->ids, attr, &observed);
		if (sampler->may_overlap && !is_wait_output &&
		    !dedup_admits(&sampler->dedup, &observed, id))
			return;
		// In a container, a process from outside has the pid of the idle task.
		if (!observed.tid && (observed.sample.mode == MODE_USER ||
				      observed.sample.user.kind == USER_STACK_COPY))
			observed.pid = observed.tid = UINT32_MAX;
	}
	channel_pass_on(&sampler->channels[SAMPLES], &observed);
}

static int on_sample_pass(void *context, uint64_t time)
{
	struct sampler *sampler = context;

	counters_prune(&sampler->counters);
	if (sampler->program.control)
		sampler->program.control->backlog =
			producer_backlog(sampler->channels[SAMPLES].producer);
	return channel_publish(&sampler->channels[SAMPLES], time);
}

static void on_switch_record(void *context, struct bytes record)
{
	struct sampler *sampler = context;
	struct observation observed;

	if (perf_record_decode(record, &sampler->switch_attr, &observed))
		channel_pass_on(&sampler->channels[SWITCHES], &observed);
}

static int on_switch_pass(void *context, uint64_t time)
{
	return channel_publish(&((struct sampler *)context)->channels[SWITCHES], time);
}

struct error *sampler_start(const struct record_settings *settings, const struct record_plan *plan,
			    pid_t command, struct queue *queue,
			    const struct diagnostics *diagnostics, struct sampler **out)
{
	AUTO(sampler_destroy) struct sampler *sampler = mem_zalloc(sizeof(*sampler));
	struct channel *channels = sampler->channels;
	struct drain_handler handlers[CHANNEL_KINDS] = {
		[SAMPLES] = { sampler, on_sample_record, .on_pass = on_sample_pass },
		[TRACKING] = tracker_init(&sampler->tracker, &channels[TRACKING], &sampler->program,
					  !settings->omit_arguments),
		[SWITCHES] = { sampler, on_switch_record, .on_pass = on_switch_pass },
	};

	// Left running at a low rate, a recorder would spend most of its time on processes that are
	// too short to be sampled.
	if (settings->rotate && plan->rows.items[0].frequency)
		handlers[TRACKING].pause_ms =
			MIN(1000 / plan->rows.items[0].frequency, MOST_PAUSE_MS);
	sampler->settings = settings;
	sampler->plan = plan;
	sampler->command = command;
	sampler->tracker.attr.mmap_data = settings->data_addresses;
	sampler->tracker.attr.cgroup = plan->has_cgroups;
	sampler->switch_attr = tracker_dummy_attr();
	sampler->switch_attr.context_switch = true;
	if (settings->call_graph == CALL_GRAPH_UNWIND)
		sampler->stack_copy = settings->stack_copy ?: MAX_STACK_COPY;
	sampler->tops = queue_stack_tops(queue);
	sampler->bpf_use = capture_program_load(&sampler->program, settings, plan);
	wait_programs_attach(&sampler->wait_programs, &sampler->program, settings->every_wait);
	TRY(cpus_online(&sampler->cpus));
	TRY(create_rings(&sampler->rings, channels, &sampler->cpus, settings, plan,
			 &sampler->program, &sampler->stack_copy, diagnostics));
	for (size_t kind = 0; kind < CHANNEL_KINDS && channels[kind].rings; kind++) {
		channels[kind].producer = queue_add_producer(queue);
		channels[kind].hurried_sleep_ms = 3 * handlers[TRACKING].pause_ms;
		channels[kind].loss_kind = kind == SAMPLES ? LOSS_SAMPLES : LOSS_RECORDS;
	}
	if (sampler->program.control)
		TRY(open_outputs(sampler));
	if (settings->off_cpu)
		waiting_threads_init(&sampler->waiting, &sampler->wait_programs,
				     queue_add_producer(queue), wait_index(sampler));
	// Opening may take a while, and a target that already runs makes records meanwhile.
	TRY(ring_set_start(channels[TRACKING].rings, &handlers[TRACKING]));
	TRY(open_on_target(sampler, command));
	cpu_rings_watch(&sampler->rings);
	TRY(ring_set_start(channels[SAMPLES].rings, &handlers[SAMPLES]));
	if (channels[SWITCHES].rings)
		TRY(ring_set_start(channels[SWITCHES].rings, &handlers[SWITCHES]));
	*out = TAKE(sampler);
	return NULL;
}

void sampler_destroy(struct sampler *sampler)
{
	if (!sampler)
		return;
	for (size_t kind = 0; kind < CHANNEL_KINDS; kind++)
		channel_deinit(&sampler->channels[kind]);
	cpu_rings_deinit(&sampler->rings);
	hotplug_deinit(&sampler->hotplug);
	tracker_deinit(&sampler->tracker);
	waiting_threads_deinit(&sampler->waiting);
	wait_programs_detach(&sampler->wait_programs);
	capture_program_unload(&sampler->program);
	captures_deinit(&sampler->captures);
	counters_deinit(&sampler->counters);
	dedup_deinit(&sampler->dedup);
	vector_free(&sampler->cpus);
	intern_free(&sampler->ids);
	free(sampler);
}

uint32_t sampler_stack_copy(const struct sampler *sampler)
{
	return sampler->stack_copy;
}

const struct capture_program *sampler_program(const struct sampler *sampler)
{
	return &sampler->program;
}

enum trace_bpf sampler_bpf_use(const struct sampler *sampler)
{
	return sampler->bpf_use;
}

// The order ensures that no context switch is recorded without its sample.
void sampler_switch(struct sampler *sampler, bool is_on)
{
	bool begins = is_on && !sampler->is_on;

	sampler->is_on = is_on;
	channel_switch(&sampler->channels[is_on ? SAMPLES : SWITCHES], is_on);
	channel_switch(&sampler->channels[is_on ? SWITCHES : SAMPLES], is_on);
	if (begins && sampler->settings->off_cpu)
		waiting_threads_begin(&sampler->waiting, &sampler->settings->target,
				      sampler->command);
}

static struct error *reopen_cpu(struct sampler *sampler, int cpu)
{
	const struct target *target = &sampler->settings->target;
	SCOPED(fd_close) int cgroup = -1;

	if (target->cgroup)
		TRY(cgroup_open(target->cgroup, &cgroup));
	TRY(open_outputs_on(sampler, cpu));
	return open_on_cpu(sampler, (struct open_options){ cgroup, .is_cgroup = cgroup >= 0 }, cpu);
}

static void close_cpu(struct sampler *sampler, int cpu)
{
	for (size_t kind = 0; kind < CHANNEL_KINDS; kind++)
		channel_close_cpu(&sampler->channels[kind], cpu);
}

// A failure is not reported: the CPU may have gone again, and the next check finds it if not.
static void restart_cpu(struct sampler *sampler, int cpu)
{
	AUTO(error_free) struct error *err = cpu_rings_add(&sampler->rings, cpu);

	close_cpu(sampler, cpu);
	ring_set_lock(sampler->channels[SAMPLES].rings); // Its thread looks up the events' ids.
	err = err ?: reopen_cpu(sampler, cpu);
	ring_set_unlock(sampler->channels[SAMPLES].rings);
	if (err)
		close_cpu(sampler, cpu);
	else
		sampler->channels[TRACKING].missed++;
}

// Keeps rings and events on the CPUs that need them.
static uint64_t follow_cpus(struct sampler *sampler, uint64_t now)
{
	SCOPED(vector_free) cpu_list stopped = { 0 };

	if (target_is_cpus(&sampler->settings->target))
		hotplug_check(&sampler->hotplug, &sampler->channels[TRACKING], now, &stopped);
	vector_each (cpu, &stopped)
		restart_cpu(sampler, *cpu);
	if (stopped.count)
		sampler_switch(sampler, sampler->is_on);
	return cpu_rings_follow(&sampler->rings, now) ? NO_DEADLINE : now + RING_RETRY_INTERVAL;
}

uint64_t sampler_poll(struct sampler *sampler, uint64_t now)
{
	uint64_t for_cpus = follow_cpus(sampler, now);
	uint64_t for_waits = sampler->settings->off_cpu
				     ? waiting_threads_poll(&sampler->waiting, now)
				     : NO_DEADLINE;

	return MIN(for_cpus, for_waits);
}

void sampler_finish(struct sampler *sampler)
{
	if (sampler->settings->off_cpu)
		waiting_threads_finish(&sampler->waiting);
	wait_programs_detach(&sampler->wait_programs);
	sampler_switch(sampler, false);
	channel_switch(&sampler->channels[TRACKING], false);
	cpu_rings_count_missed(&sampler->rings);
	for (size_t kind = 0; kind < CHANNEL_KINDS && sampler->channels[kind].rings; kind++)
		channel_close(&sampler->channels[kind]);
}

static void warn_of_sharing(const struct sampler *sampler, const struct diagnostics *diagnostics)
{
	const struct target *target = &sampler->settings->target;
	const event_list *events = &sampler->plan->events;
	AUTO(free) struct event_reading *sums = mem_array(output_index(sampler) + 1, sizeof(*sums));

	vector_each (opened, &sampler->channels[SAMPLES].events) {
		struct event_reading reading = channel_read(opened);

		sums[opened->tag].enabled += reading.enabled;
		sums[opened->tag].running += reading.running;
	}
	for (size_t i = 0; i < events->count; i++) {
		const struct event *event = &events->items[i];
		// A task's event on one CPU counts as enabled while the task runs on any.
		uint64_t enabled =
			sums[i].enabled / (target_is_cpus(target) ? 1 : sampler->cpus.count);
		bool is_narrowed =
			!target_is_cpus(target) && (event->cpus.count || target->cpus.count);

		if (event->attr.type != PERF_TYPE_SOFTWARE &&
		    event->attr.type != PERF_TYPE_TRACEPOINT && !is_narrowed &&
		    sums[i].running < enabled / 100 * NOTABLE_SHARING_PERCENT)
			note(diagnostics, NOTE_WARNING,
			     "%s had a counter for only %s of the time, so its total is too low; "
			     "sample fewer events at once",
			     event->name, units_share(sums[i].running, enabled).text);
	}
}

void sampler_note_gaps(const struct sampler *sampler, const struct diagnostics *diagnostics)
{
	warn_of_sharing(sampler, diagnostics);
	warn_of_missing_rings(&sampler->rings, diagnostics);
	captures_note_limits(&sampler->captures, diagnostics);
	if (sampler->settings->off_cpu)
		waiting_threads_note_gaps(&sampler->waiting, diagnostics);
}
