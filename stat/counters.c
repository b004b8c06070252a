#include "stat/counters.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/file.h"
#include "events/open.h"
#include "os/cgroups.h"

#define STOPWATCH UINT32_MAX // The event index of a counter from open_stopwatch.

struct counter {
	int fd;
	uint32_t event, aggregate;
	bool awaits_start;
	bool follows_stopwatch;
	struct counter_reading last, earlier;
};

struct counters {
	const struct stat_settings *settings;
	const struct count_plan *plan;
	VECTOR(struct counter) all;
	int cgroup;
};

// Where a set of counters is opened. Either id may be -1.
struct counter_site {
	pid_t task;
	int cpu;
	uint32_t aggregate;
	bool is_for_system; // It takes the events that cannot follow a task, and only those.
};

static bool is_bound_task(struct counter_site site)
{
	return site.task >= 0 && site.cpu >= 0;
}

// Returns the descriptor, or -1 with errno set.
static int open_counter(struct counters *counters, struct counter_site site,
			struct perf_event_attr attr, uint32_t event, int leader)
{
	const struct stat_settings *settings = counters->settings;

	attr.disabled = leader < 0;
	if (site.task >= 0)
		target_set_inheritance(&settings->target, &attr);
	attr.enable_on_exec = attr.disabled && site.task >= 0 &&
			      target_is_command(&settings->target) && !settings->delay;

	int fd = counters->cgroup >= 0 && !site.is_for_system
			 ? event_open_in_cgroup(&attr, counters->cgroup, site.cpu, leader)
			 : event_open(&attr, site.task, site.cpu, leader);

	if (fd >= 0)
		vector_push(&counters->all,
			    (struct counter){ .fd = fd,
					      .event = event,
					      .aggregate = site.aggregate,
					      .awaits_start = attr.disabled && !attr.enable_on_exec,
					      .follows_stopwatch = is_bound_task(site) });
	return fd;
}

// A counter on one task and one CPU counts as enabled while the task runs on another CPU, which
// would look like multiplexing. A software event is never multiplexed, so the running time of this
// dummy one serves as the enabled time of the counters beside it.
static int open_stopwatch(struct counters *counters, struct counter_site site)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.exclude_kernel = true,
	};

	return open_counter(counters, site, attr, STOPWATCH, -1);
}

static bool belongs_at(const struct event *event, struct counter_site site)
{
	return event->is_system_wide == site.is_for_system && cpus_allow(&event->cpus, site.cpu);
}

// A task that has ended meanwhile is no failure.
static struct error *open_site(struct counters *counters, struct aggregation *aggregation,
			       struct counter_site site)
{
	const struct count_plan *plan = counters->plan;
	bool is_first = true;
	int leader = -1;

	for (size_t i = 0; i < plan->events.count; i++) {
		const struct event *event = &plan->events.items[i];

		if (plan->refusals.items[i] || !belongs_at(event, site))
			continue;
		if (is_first)
			site.aggregate = aggregation_locate(aggregation, site.task, site.cpu);

		int fd = is_first && is_bound_task(site) ? open_stopwatch(counters, site) : 0;

		is_first = false;
		if (fd >= 0)
			fd = open_counter(counters, site, event->attr, i,
					  event->follows_leader ? leader : -1);
		if (fd < 0 && errno == ESRCH)
			return NULL;
		if (fd < 0)
			return event_refusal(errno, event->name, &event->attr, site.task);
		if (!event->follows_leader)
			leader = fd;
	}
	return NULL;
}

static bool needs_each_cpu(const struct counters *counters)
{
	const struct stat_settings *settings = counters->settings;
	enum aggregation_mode mode = settings->layout.aggregation_mode;

	vector_each (event, &counters->plan->events) {
		if (event->cpus.count && !event->is_system_wide)
			return true;
	}
	return target_is_cpus(&settings->target) || settings->target.cpus.count ||
	       (mode != AGGREGATE_ALL && mode != AGGREGATE_BY_THREAD);
}

static struct error *open_sites(struct counters *counters, const task_list *tasks,
				struct aggregation *aggregation)
{
	const struct target *target = &counters->settings->target;
	SCOPED(vector_free) cpu_list online = { 0 };
	SCOPED(vector_free) cpu_list any = { 0 };

	TRY(cpus_online(&online));
	vector_push(&any, -1);

	const cpu_list *chosen = target->cpus.count ? &target->cpus : &online;
	const cpu_list *cpus = needs_each_cpu(counters) ? chosen : &any;

	aggregation_add_cpus(aggregation, chosen);
	vector_each (task, tasks) {
		vector_each (cpu, cpus)
			TRY(open_site(counters, aggregation,
				      (struct counter_site){ .task = *task, .cpu = *cpu }));
	}
	vector_each (cpu, &online)
		TRY(open_site(
			counters, aggregation,
			(struct counter_site){ .task = -1, .cpu = *cpu, .is_for_system = true }));
	return NULL;
}

struct error *counters_open(const struct stat_settings *settings, const struct count_plan *plan,
			    pid_t child, struct aggregation *aggregation, struct counters **out)
{
	const struct target *target = &settings->target;
	AUTO(counters_close) struct counters *counters = mem_zalloc(sizeof(*counters));
	SCOPED(vector_free) task_list tasks = { 0 };

	*counters = (struct counters){ .settings = settings, .plan = plan, .cgroup = -1 };
	raise_descriptor_limit();
	if (target->cgroup)
		TRY(cgroup_open(target->cgroup, &counters->cgroup));
	if (target_has_tasks(target))
		target_list_threads(target, &tasks);
	else
		vector_push(&tasks, target_is_command(target) ? child : -1);
	TRY(open_sites(counters, &tasks, aggregation));
	*out = TAKE(counters);
	return NULL;
}

void counters_close(struct counters *counters)
{
	if (!counters)
		return;
	vector_each (counter, &counters->all)
		fd_close(&counter->fd);
	vector_free(&counters->all);
	fd_close(&counters->cgroup);
	free(counters);
}

// In reverse order, so that a stopwatch starts after its counters. It is also read before them, so
// its time never exceeds theirs.
void counters_start(const struct counters *counters)
{
	for (size_t i = counters->all.count; i--;) {
		if (counters->all.items[i].awaits_start)
			ioctl(counters->all.items[i].fd, PERF_EVENT_IOC_ENABLE, 0);
	}
}

struct error *counters_read(struct counters *counters)
{
	uint64_t stopwatch = 0;

	vector_each (counter, &counters->all) {
		counter->earlier = counter->last;

		ssize_t size = read(counter->fd, &counter->last, sizeof(counter->last));

		if (size < 0)
			return error_system(errno, "cannot read a counter");
		// A pinned event that has lost its counter reads as empty.
		if (!size)
			counter->last = counter->earlier = (struct counter_reading){ 0 };
		if (counter->event == STOPWATCH)
			stopwatch = counter->last.running;
		else if (counter->follows_stopwatch)
			counter->last.enabled = stopwatch;
	}
	return NULL;
}

static void add_to_totals(const struct counters *counters, bool is_interval, struct totals *totals)
{
	vector_each (counter, &counters->all) {
		if (counter->event == STOPWATCH)
			continue;

		const struct event *event = &counters->plan->events.items[counter->event];
		struct counter_reading from =
			is_interval ? counter->earlier : (struct counter_reading){ 0 };

		count_add(totals_at(totals, totals->aggregate_count > 1 ? counter->aggregate : 0,
				    counter->event),
			  counter_reading_since(counter->last, from, event));
	}
}

void counters_add_run(const struct counters *counters, struct totals *totals)
{
	add_to_totals(counters, false, totals);
}

void counters_add_interval(const struct counters *counters, struct totals *totals)
{
	add_to_totals(counters, true, totals);
}
