#include "stat/meters.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/file.h"
#include "events/open.h"

#define STOPWATCH UINT32_MAX // In place of an event.

struct meter {
	int fd;
	uint32_t event, place;
	bool awaits_start;
	bool follows_stopwatch;
	struct counter_reading last, earlier;
};

struct meters {
	const struct stat_settings *settings;
	const struct count_plan *plan;
	VECTOR(struct meter) all;
	int cgroup;
};

// Where a set of counters is opened. Either id may be -1.
struct site {
	pid_t task;
	int cpu;
	uint32_t place;
	bool is_for_system; // It takes the events that cannot follow a task, and only those.
};

static bool is_bound_task(struct site site)
{
	return site.task >= 0 && site.cpu >= 0;
}

// Returns the descriptor, or -1 with errno set.
static int open_meter(struct meters *meters, struct site site, struct perf_event_attr attr,
		      uint32_t event, int leader)
{
	const struct stat_settings *settings = meters->settings;

	attr.disabled = leader < 0;
	attr.inherit = site.task >= 0 && target_includes_children(&settings->target);
	attr.enable_on_exec = attr.disabled && site.task >= 0 &&
			      target_is_command(&settings->target) && !settings->delay;

	int fd = meters->cgroup >= 0 && !site.is_for_system
			 ? event_open_in_cgroup(&attr, meters->cgroup, site.cpu, leader)
			 : event_open(&attr, site.task, site.cpu, leader);

	if (fd >= 0)
		vector_push(&meters->all,
			    (struct meter){ .fd = fd,
					    .event = event,
					    .place = site.place,
					    .awaits_start = attr.disabled && !attr.enable_on_exec,
					    .follows_stopwatch = is_bound_task(site) });
	return fd;
}

// A counter on one task and one CPU stays enabled while the task is on another, which would pass
// for multiplexing. A software event never waits for a counter, so its time is the true one.
static int open_stopwatch(struct meters *meters, struct site site)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.exclude_kernel = true,
	};

	return open_meter(meters, site, attr, STOPWATCH, -1);
}

static bool belongs_at(const struct event *event, struct site site)
{
	return event->is_system_wide == site.is_for_system && cpus_allow(&event->cpus, site.cpu);
}

// A task that has ended meanwhile is no failure.
static struct error *open_site(struct meters *meters, struct places *places, struct site site)
{
	const struct count_plan *plan = meters->plan;
	bool is_first = true;
	int leader = -1;

	for (size_t i = 0; i < plan->events.count; i++) {
		const struct event *event = &plan->events.items[i];

		if (plan->refusals.items[i] || !belongs_at(event, site))
			continue;
		if (is_first)
			site.place = places_locate(places, site.task, site.cpu);

		int fd = is_first && is_bound_task(site) ? open_stopwatch(meters, site) : 0;

		is_first = false;
		if (fd >= 0)
			fd = open_meter(meters, site, event->attr, i,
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

static bool needs_each_cpu(const struct meters *meters)
{
	const struct stat_settings *settings = meters->settings;
	enum division division = settings->layout.division;

	vector_each (event, &meters->plan->events) {
		if (event->cpus.count && !event->is_system_wide)
			return true;
	}
	return target_is_cpus(&settings->target) || settings->target.cpus.count ||
	       (division != DIVIDE_NOTHING && division != DIVIDE_BY_THREAD);
}

static struct error *open_sites(struct meters *meters, const task_list *tasks,
				struct places *places)
{
	const struct target *target = &meters->settings->target;
	SCOPED(vector_free) cpu_list online = { 0 };
	SCOPED(vector_free) cpu_list any = { 0 };

	TRY(cpus_online(&online));
	vector_push(&any, -1);

	const cpu_list *chosen = target->cpus.count ? &target->cpus : &online;
	const cpu_list *cpus = needs_each_cpu(meters) ? chosen : &any;

	places_add_cpus(places, chosen);
	vector_each (task, tasks) {
		vector_each (cpu, cpus)
			TRY(open_site(meters, places, (struct site){ .task = *task, .cpu = *cpu }));
	}
	vector_each (cpu, &online)
		TRY(open_site(meters, places,
			      (struct site){ .task = -1, .cpu = *cpu, .is_for_system = true }));
	return NULL;
}

struct error *meters_open(const struct stat_settings *settings, const struct count_plan *plan,
			  pid_t child, struct places *places, struct meters **out)
{
	const struct target *target = &settings->target;
	AUTO(meters_close) struct meters *meters = mem_zalloc(sizeof(*meters));
	SCOPED(vector_free) task_list tasks = { 0 };

	*meters = (struct meters){ .settings = settings, .plan = plan, .cgroup = -1 };
	raise_descriptor_limit();
	if (target->cgroup)
		TRY(target_open_cgroup(target, &meters->cgroup));
	if (target_has_tasks(target))
		target_list_threads(target, &tasks);
	else
		vector_push(&tasks, target_is_command(target) ? child : -1);
	TRY(open_sites(meters, &tasks, places));
	*out = TAKE(meters);
	return NULL;
}

void meters_close(struct meters *meters)
{
	if (!meters)
		return;
	vector_each (meter, &meters->all)
		fd_close(&meter->fd);
	vector_free(&meters->all);
	fd_close(&meters->cgroup);
	free(meters);
}

// Backwards, so that a stopwatch starts after what it times, as it is read before.
void meters_start(const struct meters *meters)
{
	for (size_t i = meters->all.count; i--;) {
		if (meters->all.items[i].awaits_start)
			ioctl(meters->all.items[i].fd, PERF_EVENT_IOC_ENABLE, 0);
	}
}

struct error *meters_read(struct meters *meters)
{
	uint64_t stopwatch = 0;

	vector_each (meter, &meters->all) {
		meter->earlier = meter->last;

		ssize_t size = read(meter->fd, &meter->last, sizeof(meter->last));

		if (size < 0)
			return error_system(errno, "cannot read a counter");
		// A pinned event that has lost its counter reads as empty.
		if (!size)
			meter->last = meter->earlier = (struct counter_reading){ 0 };
		if (meter->event == STOPWATCH)
			stopwatch = meter->last.running;
		else if (meter->follows_stopwatch)
			meter->last.enabled = stopwatch;
	}
	return NULL;
}

static void add_to_tally(const struct meters *meters, bool is_interval, struct tally *tally)
{
	vector_each (meter, &meters->all) {
		if (meter->event == STOPWATCH)
			continue;

		const struct event *event = &meters->plan->events.items[meter->event];
		struct counter_reading from =
			is_interval ? meter->earlier : (struct counter_reading){ 0 };

		count_add(tally_at(tally, tally->place_count > 1 ? meter->place : 0, meter->event),
			  counter_reading_since(meter->last, from, event));
	}
}

void meters_tally_run(const struct meters *meters, struct tally *tally)
{
	add_to_tally(meters, false, tally);
}

void meters_tally_interval(const struct meters *meters, struct tally *tally)
{
	add_to_tally(meters, true, tally);
}
