#include "stat/regions.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"

enum {
	LOWEST_DESCRIPTOR = 10, // Above the numbers that shell scripts redirect.
	NOTABLE_EXCESS_PERCENT = 10,
};

#define NOTABLE_EXCESS NS_PER_MS

static struct error *check_events(const event_list *events)
{
	if (events->count > SHARED_REGION_MAX_EVENTS)
		return error_usage("-m counts at most %d events, not %zu; choose fewer",
				   SHARED_REGION_MAX_EVENTS, events->count);
	vector_each (event, events) {
		if (event->is_system_wide || event->is_level)
			return error_usage("%s does not belong to a thread, so -m cannot count it; "
					   "count it without -m",
					   event->name);
	}
	return NULL;
}

static struct error *create_shared_region(struct regions *regions)
{
	SCOPED(fd_close) int fd = memfd_create("hwprof-markers", MFD_ALLOW_SEALING);
	struct stat file;

	if (fd < 0 || ftruncate(fd, SHARED_REGION_SIZE) || fstat(fd, &file) ||
	    fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL))
		return error_system(errno, "cannot create the markers' shared memory");
	SCOPED(fd_close) int inherited = fcntl(fd, F_DUPFD, LOWEST_DESCRIPTOR);
	void *shared_region = inherited < 0 ? MAP_FAILED
					    : mmap(NULL, SHARED_REGION_SIZE, PROT_READ | PROT_WRITE,
						   MAP_SHARED, fd, 0);

	if (shared_region == MAP_FAILED)
		return error_system(errno, "cannot map the markers' shared memory");
	AUTO(free)
	char *address = mem_printf("%d,%d,%ju", inherited, getpid(), (uintmax_t)file.st_ino);

	regions->shared_region = shared_region;
	regions->fd = fd_take(&inherited);
	if (setenv(SHARED_REGION_VARIABLE, address, true))
		return error_system(errno, "cannot set %s", SHARED_REGION_VARIABLE);
	return NULL;
}

static void post_event(const struct event *event, struct shared_region_event *out)
{
	out->attr = event->attr;
	out->attr.size = sizeof(out->attr);
	out->attr.read_format = SHARED_REGION_READ_FORMAT;
	out->follows_leader = event->follows_leader;
}

struct error *regions_offer(const struct count_plan *plan, struct regions *out)
{
	const event_list *events = &plan->events;
	SCOPED(vector_free) cpu_list online = { 0 };

	TRY(cpus_online(&online));
	TRY(check_events(events));
	TRY(create_shared_region(out));
	out->plan = plan;
	out->shared_region->magic = SHARED_REGION_MAGIC;
	out->shared_region->version = SHARED_REGION_VERSION;
	out->shared_region->event_count = events->count;
	for (size_t i = 0; i < events->count; i++) {
		struct shared_region_event *posted = &out->shared_region->events[i];
		size_t cpus = events->items[i].cpus.count;

		post_event(&events->items[i], posted);
		posted->is_skipped = plan->refusals.items[i] != NULL;
		posted->is_unscalable = cpus && cpus < online.count;
	}
	return NULL;
}

// The program can overwrite the shared memory, so its strings may lack their NUL.
static struct region_total *total_for(struct regions *regions,
				      const struct shared_region_totals *totals, bool per_thread)
{
	AUTO(free) char *name = mem_copy(totals->name, sizeof(totals->name));
	AUTO(free) char *thread = mem_copy(totals->thread_name, sizeof(totals->thread_name));
	uint32_t name_id = strings_add(&regions->names, name);
	struct region_total *total =
		intern_item(&regions->totals, { name_id, per_thread ? totals->thread : 0 });

	if (!total->threads) {
		total->counts = mem_array(regions->plan->events.count, sizeof(*total->counts));
		if (per_thread)
			total->thread_label = mem_printf("%s-%" PRIu64, thread, totals->tid);
	}
	return total;
}

static void add_totals(struct regions *regions, const struct shared_region_totals *totals,
		       bool per_thread)
{
	struct region_total *total = total_for(regions, totals, per_thread);

	total->threads++;
	total->calls += totals->calls;
	total->time += totals->time;
	total->left_open += totals->depth > 0;
	total->stray_stops += totals->stray_stops;
	for (size_t i = 0; i < regions->plan->events.count; i++) {
		struct shared_region_count count = totals->counts[i];

		count_add(&total->counts[i].sum,
			  (struct counter_reading){ count.value, MAX(count.enabled, count.running),
						    count.running });
		if (count.error)
			total->counts[i].error = count.error;
	}
	regions->markers += totals->markers;
	regions->marker_time += totals->marker_time;
}

static void warn_of_misuse(const struct regions *regions, const struct region_total *total,
			   const struct diagnostics *diagnostics)
{
	AUTO(free) char *name = text_printable(strings_text(&regions->names, total->key.name));

	if (total->left_open)
		note(diagnostics, NOTE_WARNING,
		     "region '%s' was left open in %" PRIu64 " thread%s; only finished calls count",
		     name, total->left_open, units_plural(total->left_open));
	if (total->stray_stops)
		note(diagnostics, NOTE_WARNING,
		     "region '%s' was stopped %" PRIu64 " time%s without a start; "
		     "start and stop it in the same thread",
		     name, total->stray_stops, units_plural(total->stray_stops));
}

uint64_t regions_counted_time(const struct regions *regions, const struct region_total *total)
{
	uint64_t time = total->time;

	for (size_t i = 0; i < regions->plan->events.count; i++) {
		const struct count *count = &total->counts[i].sum;

		time = MAX(time, count->enabled);
		// The kernel reads a clock event's value and its enabled time at different moments.
		if (event_counts_nanoseconds(&regions->plan->events.items[i].attr))
			time = MAX(time, (uint64_t)count->sum);
	}
	return time;
}

// One warning is enough, for the region whose counts suffer most.
static void warn_of_short_calls(const struct regions *regions,
				const struct diagnostics *diagnostics)
{
	const struct region_total *worst = NULL;
	uint64_t most_excess = NOTABLE_EXCESS;

	vector_each (total, &regions->totals) {
		uint64_t excess = regions_counted_time(regions, total) - total->time;

		if (total->calls && excess > most_excess &&
		    excess > total->time / 100 * NOTABLE_EXCESS_PERCENT) {
			worst = total;
			most_excess = excess;
		}
	}
	if (worst)
		note(diagnostics, NOTE_WARNING,
		     "region '%s' takes only %s a call, and its counts include %s of the "
		     "markers' own work in each; put the markers around more work, such as the "
		     "whole loop",
		     strings_text(&regions->names, worst->key.name),
		     units_duration((double)worst->time / worst->calls).text,
		     units_duration((double)most_excess / worst->calls).text);
}

static void warn_of_gaps(const struct regions *regions, const struct diagnostics *diagnostics)
{
	const struct shared_region *shared_region = regions->shared_region;
	uint64_t bad_names = shared_region->bad_names, dropped = shared_region->dropped;

	if (shared_region->refused_by)
		note(diagnostics, NOTE_WARNING,
		     "a program's libhwprof does not match this hwprof and counted nothing; "
		     "run it with this release's library");
	else if (!shared_region->processes)
		note(diagnostics, NOTE_WARNING,
		     "no program loaded libhwprof; link it with `pkg-config --libs hwprof`, or for "
		     "Java keep libhwprof-jni.so beside hwprof.jar, and pass on "
		     "$" SHARED_REGION_VARIABLE);
	else if (!regions->totals.count)
		note(diagnostics, NOTE_WARNING,
		     "the program loaded libhwprof but started no region");
	if (bad_names)
		note(diagnostics, NOTE_WARNING,
		     "ignored %" PRIu64 " marker%s: a name must have 1 to %d bytes", bad_names,
		     units_plural(bad_names), SHARED_REGION_NAME_SIZE - 1);
	if (dropped)
		note(diagnostics, NOTE_WARNING,
		     "ignored %" PRIu64 " marker%s for lack of room, so totals may be too low; "
		     "use fewer names, threads or events",
		     dropped, units_plural(dropped));
}

void regions_collect(struct regions *regions, bool per_thread,
		     const struct diagnostics *diagnostics)
{
	size_t event_count = regions->plan->events.count;
	uint64_t claimed = regions->shared_region->totals_claimed;

	for (size_t i = 0; i < claimed && i < shared_region_capacity(event_count); i++) {
		const struct shared_region_totals *totals =
			shared_region_totals_at(regions->shared_region, event_count, i);

		if (totals->is_ready)
			add_totals(regions, totals, per_thread);
	}
	regions->threads = regions->shared_region->threads;
	regions->setup_time = regions->shared_region->setup_time;
	vector_each (total, &regions->totals)
		warn_of_misuse(regions, total, diagnostics);
	warn_of_gaps(regions, diagnostics);
	warn_of_short_calls(regions, diagnostics);
}

struct count regions_count(const struct regions *regions, const struct region_total *total,
			   size_t event)
{
	struct count count = total->counts[event].sum;
	bool has_failed = total->counts[event].error != 0;

	if (!total->calls || has_failed ||
	    (regions->shared_region->events[event].is_unscalable && count.running < count.enabled))
		count.sum = NAN;
	if (has_failed && !count.enabled) // A metric would take it for an idle PMU's 0.
		count.enabled = 1;
	return count;
}

void regions_deinit(struct regions *regions)
{
	if (regions->shared_region) {
		unsetenv(SHARED_REGION_VARIABLE);
		munmap(regions->shared_region, SHARED_REGION_SIZE);
		close(regions->fd);
	}
	vector_each (total, &regions->totals) {
		free(total->thread_label);
		free(total->counts);
	}
	intern_free(&regions->totals);
	strings_free(&regions->names);
}
