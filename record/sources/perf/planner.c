#include "record/sources/perf/planner.h"

#include <errno.h>
#include <inttypes.h>

#include "events/open.h"
#include "record/sources/perf/decode.h"
#include "record/sources/perf/hardware.h"
#include "record/sources/perf/jitter.h"
#include "unwind/arch.h"

enum {
	SHORTEST_CLOCK_PERIOD = 10000, // The kernel's timer goes no faster, whatever it is told.
};

struct planner {
	const struct record_settings *settings;
	const struct diagnostics *diagnostics;
	struct record_plan *plan;
	uint64_t highest_frequency;
	bool was_rate_capped;
};

// A period= or freq= term on the event overrides -c and -F. As in perf, every hit of a tracepoint
// or a breakpoint is sampled by default.
static void set_rate(struct planner *planner, struct perf_event_attr *attr)
{
	const struct record_settings *settings = planner->settings;
	bool is_rare = attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT;
	uint64_t period =
		is_rare && !settings->frequency ? settings->period ?: 1 : settings->period;

	if (!attr->sample_period) {
		attr->freq = !period;
		attr->sample_period = period ?: settings->frequency ?: DEFAULT_FREQUENCY;
	}
	if (attr->freq && attr->sample_freq > planner->highest_frequency) {
		attr->sample_freq = planner->highest_frequency;
		planner->was_rate_capped = true;
	}
}

static void describe_samples(struct planner *planner, struct perf_event_attr *attr)
{
	enum trace_call_graph call_graph = planner->settings->call_graph;

	set_rate(planner, attr);
	attr->sample_type |= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			     PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
	attr->sample_id_all = true;
	target_set_inheritance(&planner->settings->target, attr);
	attr->read_format = planner->plan->read_format;
	attr->exclude_callchain_kernel = attr->exclude_kernel;
	// Asking for a fixed period in each sample would make a software event ignore that period.
	if (attr->freq)
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	if (jitter_suits(attr))
		attr->sample_type |= PERF_SAMPLE_STREAM_ID;
	if (planner->plan->has_cgroups)
		attr->sample_type |= PERF_SAMPLE_CGROUP;
	if (attr->type == PERF_TYPE_TRACEPOINT)
		attr->sample_type |= PERF_SAMPLE_RAW;
	if (attr->sample_type & PERF_SAMPLE_READ)
		attr->read_format |= PERF_FORMAT_GROUP | PERF_FORMAT_ID;
	if (call_graph != CALL_GRAPH_NONE)
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	if (call_graph == CALL_GRAPH_UNWIND) {
		attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr->sample_regs_user = ARCH_NATIVE.perf_mask;
		attr->exclude_callchain_user = true;
	}
}

static int probe(const struct planner *planner, const struct event *event)
{
	SCOPED(vector_free) cpu_list online = { 0 };

	if (!target_is_cpus(&planner->settings->target))
		return event_probe(&event->attr);
	error_free(cpus_online(&online));
	return event_probe_on_cpu(&event->attr, event->cpus.count ? event->cpus.items[0]
						: online.count	  ? online.items[0]
								  : 0);
}

// Retries with less until the kernel accepts the event. It never drops what the user asked for by
// name.
static struct error *negotiate_event(struct planner *planner, struct event *event)
{
	struct perf_event_attr *attr = &event->attr;
	unsigned precision = attr->precise_ip;

	if (event_counts_nanoseconds(attr) && !attr->freq && attr->sample_period &&
	    attr->sample_period < SHORTEST_CLOCK_PERIOD)
		return error_usage("the period of %s is in nanoseconds, and must be at least %d",
				   event->name, SHORTEST_CLOCK_PERIOD);
	for (int code; (code = probe(planner, event));) {
		bool is_unsupported = code == EINVAL || code == EOPNOTSUPP;

		// Intel's mem-loads opens only in its group, and the probe is of it alone.
		if (code == ENODATA && event->follows_leader)
			break;
		if (code == EACCES && event_may_exclude_kernel(event)) {
			attr->exclude_kernel = attr->exclude_callchain_kernel = attr->exclude_hv =
				true;
			planner->plan->is_user_only = true;
		} else if (is_unsupported && event->wants_most_precise && attr->precise_ip) {
			attr->precise_ip--;
		} else if (code == EINVAL && attr->inherit &&
			   attr->sample_type & PERF_SAMPLE_READ) {
			attr->sample_type &= ~(uint64_t)PERF_SAMPLE_READ;
			attr->read_format = planner->plan->read_format;
			attr->precise_ip = precision; // That was not the obstacle.
			note(planner->diagnostics, NOTE_WARNING,
			     "before Linux 6.12 a group cannot be read in the threads that a "
			     "program starts, so each member of %s's is sampled on its own; with "
			     "-a or -t it can",
			     event->name);
		} else if (attr->branch_sample_type &&
			   (is_unsupported || code == ENOENT || code == ENODEV)) {
			return error_wrap(no_branch_records(), "cannot open %s", event->name);
		} else {
			return event_refusal(code, event->name, attr,
					     target_is_cpus(&planner->settings->target) ? -1 : 0);
		}
	}
	return NULL;
}

static struct error *plan_events_from(struct planner *planner, size_t first)
{
	struct record_plan *plan = planner->plan;
	uint32_t leader = 0;
	bool shares_table = false, is_read = false;

	for (size_t i = first; i < plan->events.count; i++) {
		struct event *event = &plan->events.items[i];

		if (!event->follows_leader)
			shares_table = event->attr.sample_type & PERF_SAMPLE_READ;
		describe_samples(planner, &event->attr);
		hardware_describe_samples(planner->settings, event);
		if (event->follows_leader && is_read)
			event->attr.sample_period = event->attr.freq = 0;
		TRY(negotiate_event(planner, event));

		struct trace_event row = perf_event_row(&event->attr);

		row.name = event->name;
		row.field_format = event->field_format;
		row.leader = event->follows_leader && shares_table ? leader : 0;
		vector_push(&plan->rows, row);
		if (!event->follows_leader) {
			leader = i + 1;
			is_read = event->attr.sample_type & PERF_SAMPLE_READ;
		}
	}
	return NULL;
}

static struct error *add_and_plan(struct planner *planner, const char *names)
{
	size_t first = planner->plan->events.count;

	TRY(events_parse(names, &planner->plan->events));
	return plan_events_from(planner, first);
}

static struct error *add_memory_events(struct planner *planner)
{
	AUTO(free) char *names = NULL;

	TRY(memory_events_of_cpu(&names));
	return add_and_plan(planner, names);
}

static struct error *add_default(struct planner *planner)
{
	if (planner->settings->data_addresses || planner->settings->latencies)
		return add_memory_events(planner);
	if (planner->settings->branch_filter)
		return add_and_plan(planner, "cycles");
	if (planner->settings->off_cpu) // Only time can be added to the waits.
		return add_and_plan(planner, "cpu-clock");

	AUTO(error_free) struct error *refusal = add_and_plan(planner, "cycles");

	if (!refusal)
		return NULL;
	events_free(&planner->plan->events);
	planner->plan->rows.count = 0;
	TRY(add_and_plan(planner, "cpu-clock"));
	if (refusal->code == ENOENT || refusal->code == ENODEV)
		note(planner->diagnostics, NOTE_INFO,
		     "this machine has no cycle counter; sampling cpu-clock");
	else
		note(planner->diagnostics, NOTE_INFO, "sampling cpu-clock: %s", refusal->message);
	return NULL;
}

// A sample at each context switch gives the stack that is about to wait. The kernel's switch
// records give the length of the wait.
static struct error *add_off_cpu(struct planner *planner)
{
	struct record_plan *plan = planner->plan;
	struct event event = {
		.name = mem_strdup(OFF_CPU_EVENT),
		.attr = { .size = sizeof(event.attr),
			  .type = PERF_TYPE_SOFTWARE,
			  .config = PERF_COUNT_SW_CONTEXT_SWITCHES,
			  .sample_period = 1 },
	};

	// futex's arguments distinguish a thread join from a lock.
	if (planner->settings->call_graph != CALL_GRAPH_NONE) {
		event.attr.sample_type = PERF_SAMPLE_REGS_USER;
		event.attr.sample_regs_user = ARCH_NATIVE.perf_mask;
	}
	vector_push(&plan->events, event);
	TRY(plan_events_from(planner, plan->events.count - 1));
	*vector_last(&plan->rows) = plan_off_cpu_row();
	return NULL;
}

static bool kernel_knows(struct perf_event_attr attr)
{
	attr.size = sizeof(attr);
	attr.type = PERF_TYPE_SOFTWARE;
	attr.exclude_kernel = true;
	return event_probe(&attr) != EINVAL;
}

// Linux counts an event's lost records since 6.0.
static uint64_t fullest_read_format(void)
{
	bool counts_losses =
		kernel_knows((struct perf_event_attr){ .read_format = PERF_FORMAT_LOST });

	return PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING |
	       (counts_losses ? PERF_FORMAT_LOST : 0);
}

static uint64_t highest_frequency(void)
{
	return kernel_setting("perf_event_max_sample_rate", INT32_MAX);
}

static void warn_of_rate(uint64_t frequency, const struct diagnostics *diagnostics)
{
	note(diagnostics, NOTE_WARNING,
	     "sampling at %" PRIu64 " Hz, the most that kernel.perf_event_max_sample_rate allows",
	     frequency);
}

void planner_lower_rates(struct record_plan *plan, const struct diagnostics *diagnostics)
{
	uint64_t highest = highest_frequency();
	bool was_lowered = false;

	for (size_t i = 0; i < plan->events.count; i++) {
		struct perf_event_attr *attr = &plan->events.items[i].attr;

		if (attr->freq && attr->sample_freq > highest) {
			plan->rows.items[i].frequency = attr->sample_freq = highest;
			was_lowered = true;
		}
	}
	if (was_lowered)
		warn_of_rate(highest, diagnostics);
}

struct error *planner_plan(const struct record_settings *settings,
			   const struct diagnostics *diagnostics, struct record_plan *out)
{
	struct planner planner = { settings, diagnostics, out, highest_frequency(), false };
	bool sees_kernel = false;

	out->read_format = fullest_read_format();
	out->has_cgroups =
		kernel_knows((struct perf_event_attr){ .sample_type = PERF_SAMPLE_CGROUP });
	vector_each (event, &settings->events)
		vector_push(&out->events, event_copy(event));
	TRY(out->events.count ? plan_events_from(&planner, 0) : add_default(&planner));
	TRY(hardware_check_events(settings, &out->events));
	if (settings->off_cpu)
		TRY(add_off_cpu(&planner));

	if (planner.was_rate_capped)
		warn_of_rate(planner.highest_frequency, diagnostics);
	if (out->is_user_only)
		note(diagnostics, NOTE_INFO,
		     "sampling user space only; for time in the kernel too, use sudo or set "
		     "kernel.perf_event_paranoid to 1");
	vector_each (event, &out->events)
		sees_kernel |= !event->attr.exclude_kernel;
	out->is_user_only |= !sees_kernel;
	return NULL;
}
