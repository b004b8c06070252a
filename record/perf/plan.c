#include "record/perf/plan.h"

#include <errno.h>
#include <inttypes.h>

#include "events/open.h"
#include "record/unwind/arch.h"

enum {
	SHORTEST_CLOCK_PERIOD = 10000
}; // The kernel's timer goes no faster, whatever it is told.

static uint64_t allowed_frequency(uint64_t wanted, const struct notes *notes)
{
	uint64_t limit = kernel_setting("perf_event_max_sample_rate", INT32_MAX);

	if (wanted <= limit)
		return wanted;
	note(notes, NOTE_WARNING,
	     "sampling at %" PRIu64 " Hz, the most that "
	     "kernel.perf_event_max_sample_rate allows",
	     limit);
	return limit;
}

static void describe_samples(struct perf_event_attr *attr, const struct record_settings *settings,
			     uint64_t frequency)
{
	attr->sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			    PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
	attr->sample_id_all = true;
	attr->freq = !settings->period;
	attr->sample_period = settings->period ? settings->period : frequency;
	// Asking for a fixed period in each sample would make a software event ignore that period.
	if (attr->freq)
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	if (settings->call_graph != CALL_GRAPH_NONE)
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	if (settings->call_graph == CALL_GRAPH_UNWIND) {
		attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr->sample_regs_user = ARCH_NATIVE.perf_mask;
		attr->exclude_callchain_user = true;
	}
}

static bool happens_only_in_kernel(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE &&
	       (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
		attr->config == PERF_COUNT_SW_CPU_MIGRATIONS);
}

static struct error *settle_event(struct plan *plan, struct event *event)
{
	struct perf_event_attr *attr = &event->attr;

	if (event_counts_nanoseconds(attr) && !attr->freq &&
	    attr->sample_period < SHORTEST_CLOCK_PERIOD)
		return error_usage("the period of %s is in nanoseconds, and must be at least %d",
				   event->name, SHORTEST_CLOCK_PERIOD);
	int code = event_probe(attr);

	if (code == EACCES && !attr->exclude_kernel && !happens_only_in_kernel(attr)) {
		attr->exclude_kernel = true;
		attr->exclude_callchain_kernel = true;
		attr->exclude_hv = true;
		plan->is_user_only = true;
		code = event_probe(attr);
	}
	return code ? event_refusal(code, event->name, attr) : NULL;
}

static struct error *settle_all(struct plan *plan, const struct record_settings *settings,
				uint64_t frequency)
{
	vector_each (event, &plan->events) {
		describe_samples(&event->attr, settings, frequency);
		TRY(settle_event(plan, event));
	}
	return NULL;
}

static struct error *settle_default(struct plan *plan, const struct record_settings *settings,
				    uint64_t frequency, const struct notes *notes)
{
	TRY(events_parse("cycles", &plan->events));
	AUTO(error_free) struct error *refusal = settle_all(plan, settings, frequency);

	if (!refusal)
		return NULL;
	events_free(&plan->events);
	TRY(events_parse("cpu-clock", &plan->events));
	TRY(settle_all(plan, settings, frequency));
	note(notes, NOTE_INFO, "this machine has no cycle counter; sampling cpu-clock");
	return NULL;
}

struct error *plan_make(const struct record_settings *settings, const struct notes *notes,
			struct plan *out)
{
	uint64_t frequency = allowed_frequency(settings->frequency, notes);

	vector_each (event, &settings->events)
		vector_push(&out->events, event_copy(event));
	TRY(out->events.count ? settle_all(out, settings, frequency)
			      : settle_default(out, settings, frequency, notes));
	if (out->is_user_only)
		note(notes, NOTE_INFO,
		     "sampling user space only; for time in the kernel too, use sudo "
		     "or set kernel.perf_event_paranoid to 1");
	return NULL;
}

void plan_deinit(struct plan *plan)
{
	events_free(&plan->events);
}
