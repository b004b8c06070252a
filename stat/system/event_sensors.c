// stat/system/event_sensors.c: sensors that are perf events.
#include <errno.h>
#include <string.h>

#include "events/open.h"
#include "stat/system/sensor_setup.h"

// The outcome of opening the counters for one source of a gauge.
struct attempt {
	struct monitor *monitor;
	size_t input;
	int position;
	unsigned opened;
	struct error *refusal; // The first.
};

static struct scope scope_of(const struct attempt *attempt, const struct event *event, int cpu)
{
	struct monitor *monitor = attempt->monitor;
	enum gauge_granularity granularity = monitor->traits[attempt->input].granularity;
	const char *pmu = event->pmu ?: "cpu";

	if (granularity == GRANULARITY_CORE)
		return monitor_core(monitor, cpu);
	if (granularity == GRANULARITY_SOCKET)
		return (struct scope){ monitor_socket(monitor, cpu), NO_PART };

	AUTO(free)
	char *instance = attempt->position < 0 ? mem_strdup(pmu)
					       : mem_printf("%s_%d", pmu, attempt->position);

	return monitor_part(monitor, monitor_socket(monitor, cpu), instance);
}

static struct error *refusal_of(int code, const struct event *event)
{
	if (code == ENOENT || code == ENODEV)
		return error_new("this machine has no counter for %s", event->name);
	return event_refusal(code, event->name, &event->attr, -1);
}

// A sensor that fails to open is kept, so that totals that need it are unknown, not too low.
static void open_on(struct attempt *attempt, const struct event *event, int cpu)
{
	struct perf_event_attr attr = event->attr;

	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;

	struct sensor sensor = { .kind = event->is_level ? SENSOR_LEVEL_EVENT : SENSOR_EVENT,
				 .weight = event->scale,
				 .fd = event_open(&attr, -1, cpu, -1) };

	if (sensor.fd >= 0)
		attempt->opened++;
	else if (!attempt->refusal)
		attempt->refusal = refusal_of(errno, event);
	monitor_add_sensor(attempt->monitor, attempt->input, scope_of(attempt, event, cpu), sensor);
}

static bool has_core_sensors(const struct monitor *monitor)
{
	vector_each (line, &monitor->file->gauges) {
		if (line->traits.granularity == GRANULARITY_CORE)
			return true;
	}
	return false;
}

// A socket's event is opened only on the CPUs that its PMU lists. The kernel would redirect any
// other CPU to one of those, and so count the socket twice.
static struct error *open_event(struct attempt *attempt, const struct event *event)
{
	const struct monitor *monitor = attempt->monitor;
	bool is_shared = event->is_system_wide &&
			 monitor->traits[attempt->input].granularity != GRANULARITY_CORE;
	const cpu_list *cpus = is_shared ? &event->cpus : &monitor->cpus;

	// A whole socket's misses must not be divided by the instructions of a few CPUs.
	if (is_shared && !monitor->has_all_cpus && has_core_sensors(monitor))
		return error_new("%s counts whole sockets, which -C divides", event->pmu);
	vector_each (cpu, cpus) {
		if (cpus_allow(&event->cpus, *cpu))
			open_on(attempt, event, *cpu);
	}
	return NULL;
}

static bool has_pmu(const pmu_list *pmus, const char *name)
{
	vector_each (pmu, pmus) {
		if (pmu_answers_to(pmu, name))
			return true;
	}
	return false;
}

static struct error *find_events(const char *written, event_list *out)
{
	SCOPED(pmus_free) pmu_list pmus = { 0 };

	pmus_load(&pmus);

	AUTO(free) char *spelling = metric_event_spelling(written, &pmus);
	AUTO(free) char *pmu = mem_copy(spelling, strcspn(spelling, "/"));
	bool names_pmu = strchr(spelling, '/');

	if (names_pmu && !has_pmu(&pmus, pmu))
		return error_new("this machine has no %s PMU", pmu);

	AUTO(error_free) struct error *err = events_parse(spelling, out);

	// The kernel leaves out the aliases that the hardware lacks.
	if (err && names_pmu && !strchr(spelling, '='))
		return error_new("this machine has no %s", spelling);
	return TAKE(err);
}

struct error *sensors_from_event(struct monitor *monitor, size_t input,
				 const struct gauge_source *source)
{
	SCOPED(events_free) event_list events = { 0 };
	struct attempt attempt = { .monitor = monitor,
				   .input = input,
				   .position = source->position };
	struct error *err = find_events(source->spelling, &events);

	for (size_t i = 0; !err && i < events.count; i++)
		err = open_event(&attempt, &events.items[i]);

	AUTO(error_free) struct error *refusal = attempt.refusal;

	TRY(err);
	if (!attempt.opened)
		return refusal ? TAKE(refusal)
			       : error_new("%s is counted on other CPUs", source->spelling);
	if (refusal)
		vector_push(&monitor->gaps,
			    mem_printf("some figures are unknown: %s", refusal->message));
	return NULL;
}
