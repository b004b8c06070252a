#include "stat/plan.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/file.h"
#include "events/open.h"
#include "stat/totals.h"

static const char *const detailed_events[] = {
	"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
	("L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,"
	 "iTLB-load-misses"),
	"L1-dcache-prefetches,L1-dcache-prefetch-misses",
};

// Tries events out on this thread, or on one CPU.
struct probe {
	const struct target *target;
	int first_cpu;
	const struct event *leader; // Of the group that is open, or NULL.
	VECTOR(int) group;
};

static struct error *add_if_supported(const char *name, event_list *out)
{
	SCOPED(events_free) event_list events = { 0 };

	TRY(events_parse(name, &events));
	vector_each (event, &events) {
		struct perf_event_attr attr = event->attr;

		attr.exclude_kernel = true;
		if (event_probe(&attr) == 0)
			vector_push(out, event_copy(event));
	}
	return NULL;
}

static struct error *add_defaults(const struct target *target, event_list *out)
{
	TRY(events_parse(target_is_cpus(target) ? "cpu-clock" : "task-clock", out));
	TRY(events_parse("context-switches,cpu-migrations,page-faults,cycles", out));
	TRY(add_if_supported("stalled-cycles-frontend,stalled-cycles-backend", out));
	return events_parse("instructions,branches,branch-misses", out);
}

static struct error *choose_events(const struct stat_settings *settings, event_list *out)
{
	vector_each (event, &settings->events)
		vector_push(out, event_copy(event));
	if (!out->count && !settings->groups.count)
		TRY(add_defaults(&settings->target, out));
	for (size_t i = 0; i < settings->detail && i < ARRAY_SIZE(detailed_events); i++)
		TRY(events_parse(detailed_events[i], out));
	return NULL;
}

static void add_group(const struct chosen_group *chosen, struct count_plan *plan)
{
	vector_push(&plan->groups,
		    (struct planned_group){ chosen, plan->events.count, plan->metrics.count });
	vector_each (event, &chosen->group.events)
		vector_push(&plan->events, event_copy(event));
	for (size_t i = 0; i < metric_group_size(&chosen->group); i++) {
		const struct metric *metric = metric_group_metric(&chosen->group, i);
		char *name = mem_printf("%s.%s", chosen->name, metric->name);

		vector_push(&plan->metrics, (struct planned_metric){ name, metric });
	}
}

static pid_t probe_task(const struct probe *probe, const struct event *event)
{
	return event->is_system_wide || target_is_cpus(probe->target) ? -1 : 0;
}

static int probe_open(const struct probe *probe, const struct event *event, int leader)
{
	struct perf_event_attr attr = event->attr;
	pid_t task = probe_task(probe, event);
	int cpu = event->cpus.count ? event->cpus.items[0] : probe->first_cpu;

	attr.disabled = leader < 0;
	return event_open(&attr, task, task < 0 ? cpu : -1, leader);
}

static void probe_close_group(struct probe *probe)
{
	vector_each (fd, &probe->group)
		fd_close(fd);
	vector_free(&probe->group);
	probe->leader = NULL;
}

// Whether the group is really scheduled. The kernel accepts any group that would fit an idle PMU,
// even if its watchdog holds one of the counters.
static bool gets_to_run(int leader)
{
	struct counter_reading before = { 0 }, after = { 0 };

	if (read(leader, &before, sizeof(before)) < 0)
		return false;
	ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
	ioctl(leader, PERF_EVENT_IOC_DISABLE, 0);
	return read(leader, &after, sizeof(after)) > 0 &&
	       (after.running > before.running || after.enabled == before.enabled);
}

static bool share_cpus(const struct event *a, const struct event *b)
{
	size_t count = a->cpus.count;

	return a->is_system_wide == b->is_system_wide && count == b->cpus.count &&
	       (!count || memcmp(a->cpus.items, b->cpus.items, count * sizeof(int)) == 0);
}

static bool probe_join(struct probe *probe, const struct event *event)
{
	if (!probe->leader || !share_cpus(probe->leader, event))
		return false;

	int leader = probe->group.items[0];
	SCOPED(fd_close) int fd = probe_open(probe, event, leader);
	// This thread may be on the other kind of core.
	bool can_tell = probe_task(probe, event) < 0 || !event->cpus.count;

	if (fd < 0 || (can_tell && !gets_to_run(leader)))
		return false;
	vector_push(&probe->group, fd_take(&fd));
	return true;
}

// Leaves out the kernel, or lowers the precision of :P, until the event opens. What the user chose
// is never changed. Returns 0 or an errno.
static int probe_event(struct probe *probe, struct event *event)
{
	int denial = 0;

	while (!event->follows_leader || !probe_join(probe, event)) {
		int fd = probe_open(probe, event, -1), code = errno;

		if (fd >= 0) {
			probe_close_group(probe);
			probe->leader = event;
			vector_push(&probe->group, fd);
			break;
		}
		if (code == EACCES && probe_task(probe, event) == 0 &&
		    event_may_exclude_kernel(event)) {
			event->attr.exclude_kernel = event->attr.exclude_hv = true;
			denial = code;
		} else if (event->wants_most_precise && event->attr.precise_ip) {
			event->attr.precise_ip--;
		} else {
			// Some PMUs cannot leave the kernel out.
			return denial && code == EINVAL ? denial : code;
		}
	}
	return 0;
}

static struct error *explain(int code, const char *name, const struct perf_event_attr *attr,
			     pid_t task)
{
	if (code == ENOENT || code == ENODEV || code == EOPNOTSUPP || code == ENXIO)
		return error_new("this machine has no such counter, as is usual in a virtual one");
	if (code == EINVAL)
		return error_new("the kernel calls it invalid: the CPU may lack it, or be unable "
				 "to keep it to one task or one privilege level");
	return event_refusal(code, name, attr, task);
}

static struct error *plan_event(struct probe *probe, struct event *event, struct count_plan *plan)
{
	struct perf_event_attr *attr = &event->attr;

	attr->sample_period = attr->sample_type = attr->freq = 0;
	attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	if (!event->follows_leader)
		probe_close_group(probe);

	struct perf_event_attr asked = *attr;
	int code = probe_event(probe, event);

	if (code)
		return explain(code, event->name, &asked, probe_task(probe, event));
	if (attr->exclude_kernel && !asked.exclude_kernel) {
		event_append_modifiers(event, "u");
		plan->is_user_only = true;
	}
	return NULL;
}

static void plan_events(struct probe *probe, const struct diagnostics *diagnostics,
			struct count_plan *plan)
{
	vector_each (event, &plan->events) {
		bool had_group = event->follows_leader && probe->leader;
		struct error *refusal = plan_event(probe, event, plan);

		vector_push(&plan->refusals, refusal);
		if (event != probe->leader)
			continue;
		event->follows_leader = false;
		if (had_group)
			note(diagnostics, NOTE_INFO,
			     "a group does not fit the counters, so it is split before %s",
			     event->name);
	}
	probe_close_group(probe);
}

static struct error *check_access(const struct count_plan *plan)
{
	const struct error *denial = NULL;

	vector_each (refusal, &plan->refusals) {
		if (!*refusal)
			return NULL;
		if (!denial && event_is_denied((*refusal)->code))
			denial = *refusal;
	}
	return error_copy(denial);
}

struct error *count_plan_make(const struct stat_settings *settings,
			      const struct diagnostics *diagnostics, struct count_plan *out)
{
	SCOPED(vector_free) cpu_list online = { 0 };

	TRY(choose_events(settings, &out->events));
	vector_each (chosen, &settings->groups)
		add_group(chosen, out);
	TRY(cpus_online(&online));

	struct probe probe = { .target = &settings->target,
			       .first_cpu = online.count ? online.items[0] : 0 };

	plan_events(&probe, diagnostics, out);
	return check_access(out);
}

void count_plan_deinit(struct count_plan *plan)
{
	events_free(&plan->events);
	vector_each (refusal, &plan->refusals)
		error_free(*refusal);
	vector_free(&plan->refusals);
	vector_free(&plan->groups);
	vector_each (metric, &plan->metrics)
		free(metric->name);
	vector_free(&plan->metrics);
}
