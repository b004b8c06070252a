// Each event gets a run of the loop to itself, so that no count is an estimate from a share of the
// time, however few counters the CPU has.
#include "machine/check/measure.h"

#include <errno.h>
#include <math.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "events/open.h"
#include "stat/system/connect.h"

struct loop_count {
	double value;
	uint64_t rounds, elapsed;
};

static struct error *open_counter(const struct event *event, int leader, int *out)
{
	struct perf_event_attr attr = event->attr;

	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr.exclude_kernel = attr.exclude_hv = true;
	attr.disabled = leader < 0;
	*out = event_open(&attr, 0, -1, leader);
	if (*out < 0 && (errno == ENOENT || errno == ENODEV))
		return error_new("this machine has no such counter");
	return *out < 0 ? event_refusal(errno, event->name, &attr, 0) : NULL;
}

// `leader` is NULL, or an event without which this one does not open.
static struct error *count_event(const struct loop_setup *setup, const struct event *event,
				 const struct event *leader, struct loop_count *out)
{
	SCOPED(fd_close) int first = -1;
	SCOPED(fd_close) int second = -1;
	struct {
		uint64_t value, enabled, running;
	} reading;

	TRY(open_counter(leader ?: event, -1, &first));
	if (leader)
		TRY(open_counter(event, first, &second));
	TRY(loop_prepare(setup->loop, setup->memory, &out->rounds));

	uint64_t start = clock_ns(CLOCK_MONOTONIC);

	ioctl(first, PERF_EVENT_IOC_ENABLE, 0);
	loop_run(setup->loop, setup->memory, out->rounds);
	ioctl(first, PERF_EVENT_IOC_DISABLE, 0);
	out->elapsed = clock_ns(CLOCK_MONOTONIC) - start;
	if (read(leader ? second : first, &reading, sizeof(reading)) != sizeof(reading) ||
	    !reading.running)
		return error_new("its counter never ran, as when another program holds them all");
	out->value = (double)reading.value * (double)reading.enabled / (double)reading.running;
	return NULL;
}

static struct error *for_other_cores(void)
{
	return error_new("it is for another kind of core");
}

struct error *measure_event(const struct loop_setup *setup, const char *name, double *out)
{
	SCOPED(events_free) event_list events = { 0 };
	struct loop_count count = { 0 };

	TRY(events_parse(name, &events));
	vector_each (event, &events) {
		if (!cpus_allow(&event->cpus, setup->cpu))
			continue;
		TRY(count_event(setup, event, NULL, &count));
		*out = count.value / (double)count.rounds;
		return NULL;
	}
	return for_other_cores();
}

static struct error *measure_own_group(const struct loop_setup *setup,
				       const struct metric_group *group, double *values)
{
	AUTO(free) double *counts = mem_array(group->events.count, sizeof(*counts));
	AUTO(error_free) struct error *failure = NULL;
	const struct event *leader = NULL;
	uint64_t elapsed = 0;

	vector_each (event, &group->events) {
		struct loop_count count = { .value = NAN };

		if (!event->follows_leader)
			leader = event_is_slot_counter(event) ? event : NULL;
		if (!cpus_allow(&event->cpus, setup->cpu))
			continue;
		failure =
			error_first(failure, count_event(setup, event,
							 leader == event ? NULL : leader, &count));
		counts[event - group->events.items] = count.value;
		elapsed = count.elapsed ?: elapsed;
	}
	if (!elapsed)
		return failure ? TAKE(failure) : for_other_cores();
	metric_group_evaluate(group, counts, (double)elapsed / NS_PER_SECOND, values);
	return NULL;
}

static struct error *measure_system_group(const struct loop_setup *setup, const char *name,
					  const struct metric_group *group, double *values)
{
	SCOPED(monitor_deinit) struct monitor monitor = { 0 };
	SCOPED(resctrl_deinit) struct resctrl resctrl = { 0 };
	bool applies[MAX_FORMULA_NAMES];
	uint64_t rounds;

	TRY(monitor_init(name, &group->file, &(cpu_list){ 0 }, &monitor));
	TRY(monitor_connect(&monitor, &resctrl));
	TRY(loop_prepare(setup->loop, setup->memory, &rounds));

	uint64_t start = clock_ns(CLOCK_MONOTONIC);

	monitor_start(&monitor);
	loop_run(setup->loop, setup->memory, rounds);
	monitor_read(&monitor, clock_ns(CLOCK_MONOTONIC) - start);
	monitor_evaluate(&monitor, (struct scope){ ANY_SOCKET, NO_PART }, values, applies);
	for (size_t i = 0; i < metric_group_size(group); i++)
		values[i] /= (double)rounds;
	return NULL;
}

struct error *measure_group(const struct loop_setup *setup, const char *name,
			    const struct metric_group *group, double *values)
{
	return metric_group_is_system_wide(group) ? measure_system_group(setup, name, group, values)
						  : measure_own_group(setup, group, values);
}
