#include "record/sources/perf/sampler.h"

#include <sys/param.h>

#include "base/clock.h"
#include "base/units.h"
#include "record/sources/perf/decode.h"
#include "record/sources/perf/sampler_state.h"

#define RING_RETRY_INTERVAL (50 * NS_PER_MS)

enum {
	// An event that has a counter for less of the time gets a warning.
	MIN_RUNNING_PERCENT = 90,
	MAX_PAUSE_MS = 20,
};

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
	const struct perf_event_attr *attr = event_attr_at(sampler, index);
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
		jitter_apply(&sampler->jitter, &sampler->channels[SAMPLES], &observed);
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
			    struct capture_program *probed, pid_t command, struct queue *queue,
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
			MIN(1000 / plan->rows.items[0].frequency, MAX_PAUSE_MS);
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
	sampler->bpf_use = capture_program_load(&sampler->program, probed, settings, plan);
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
		TRY(sampler_open_outputs(sampler));
	if (settings->off_cpu)
		waiting_threads_init(&sampler->waiting, &sampler->wait_programs,
				     queue_add_producer(queue), wait_index(sampler));
	// Opening may take a while, and a target that already runs makes records meanwhile.
	TRY(ring_set_start(channels[TRACKING].rings, &handlers[TRACKING]));
	TRY(sampler_open_target(sampler, command));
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
	jitter_deinit(&sampler->jitter);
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

static void close_cpu(struct sampler *sampler, int cpu)
{
	for (size_t kind = 0; kind < CHANNEL_KINDS; kind++)
		channel_close_cpu(&sampler->channels[kind], cpu);
}

// A failure is not reported: the CPU may have gone again, and the next check finds it if not.
static void restart_cpu(struct sampler *sampler, int cpu)
{
	AUTO(error_free) struct error *err = cpu_rings_add(&sampler->rings, cpu);

	ring_set_lock(sampler->channels[SAMPLES].rings); // Its thread uses the events.
	close_cpu(sampler, cpu);
	err = err ?: sampler_reopen_cpu(sampler, cpu);
	if (err)
		close_cpu(sampler, cpu);
	else
		sampler->channels[TRACKING].missed++;
	ring_set_unlock(sampler->channels[SAMPLES].rings);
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

static void warn_of_multiplexing(const struct sampler *sampler,
				 const struct diagnostics *diagnostics)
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
		    sums[i].running < enabled / 100 * MIN_RUNNING_PERCENT)
			note(diagnostics, NOTE_WARNING,
			     "%s had a counter for only %s of the time, so its total is too low; "
			     "sample fewer events at once",
			     event->name, units_share(sums[i].running, enabled).text);
	}
}

void sampler_note_gaps(const struct sampler *sampler, const struct diagnostics *diagnostics)
{
	warn_of_multiplexing(sampler, diagnostics);
	warn_of_missing_rings(&sampler->rings, diagnostics);
	captures_note_limits(&sampler->captures, diagnostics);
	if (sampler->settings->off_cpu)
		waiting_threads_note_gaps(&sampler->waiting, diagnostics);
}
