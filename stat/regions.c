#include "stat/regions.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"

// Above the numbers that shell scripts redirect.
enum {
	LOWEST_DESCRIPTOR = 10
};

static struct error *check_events(const event_list *events)
{
	if (events->count > BOARD_MAX_EVENTS)
		return error_usage("-m counts at most %d events, not %zu; choose fewer",
				   BOARD_MAX_EVENTS, events->count);
	vector_each (event, events) {
		if (event->is_system_wide || event->is_level)
			return error_usage("%s does not belong to a thread, so -m cannot count it; "
					   "count it without -m",
					   event->name);
	}
	return NULL;
}

static struct error *create_board(struct regions *regions)
{
	SCOPED(fd_close) int fd = memfd_create("hwprof-markers", MFD_ALLOW_SEALING);
	struct stat file;

	if (fd < 0 || ftruncate(fd, BOARD_SIZE) || fstat(fd, &file) ||
	    fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL))
		return error_system(errno, "cannot create the markers' shared memory");
	SCOPED(fd_close) int inherited = fcntl(fd, F_DUPFD, LOWEST_DESCRIPTOR);
	void *board = inherited < 0
			      ? MAP_FAILED
			      : mmap(NULL, BOARD_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (board == MAP_FAILED)
		return error_system(errno, "cannot map the markers' shared memory");
	AUTO(free)
	char *address = mem_printf("%d,%d,%ju", inherited, getpid(), (uintmax_t)file.st_ino);

	regions->board = board;
	regions->fd = fd_take(&inherited);
	if (setenv(BOARD_VARIABLE, address, true))
		return error_system(errno, "cannot set %s", BOARD_VARIABLE);
	return NULL;
}

static void post_event(const struct event *event, struct board_event *out)
{
	out->attr = event->attr;
	out->attr.size = sizeof(out->attr);
	out->attr.read_format = BOARD_READ_FORMAT;
	out->follows_leader = event->follows_leader;
}

struct error *regions_offer(const struct count_plan *plan, struct regions *out)
{
	const event_list *events = &plan->events;
	SCOPED(vector_free) cpu_list online = { 0 };

	TRY(cpus_online(&online));
	TRY(check_events(events));
	TRY(create_board(out));
	out->plan = plan;
	out->board->magic = BOARD_MAGIC;
	out->board->version = BOARD_VERSION;
	out->board->event_count = events->count;
	for (size_t i = 0; i < events->count; i++) {
		struct board_event *posted = &out->board->events[i];
		size_t cpus = events->items[i].cpus.count;

		post_event(&events->items[i], posted);
		posted->is_skipped = plan->refusals.items[i] != NULL;
		posted->is_unscalable = cpus && cpus < online.count;
	}
	return NULL;
}

// The program can write anywhere on the board, so no text there is taken to have an end.
static struct region_total *total_for(struct regions *regions, const struct board_tally *tally,
				      bool per_thread)
{
	AUTO(free) char *name = mem_copy(tally->name, sizeof(tally->name));
	AUTO(free) char *thread = mem_copy(tally->thread_name, sizeof(tally->thread_name));
	uint32_t name_id = strings_add(&regions->names, name);
	struct region_total *total =
		intern_item(&regions->totals, { name_id, per_thread ? tally->thread : 0 });

	if (!total->threads) {
		total->counts = mem_array(regions->plan->events.count, sizeof(*total->counts));
		if (per_thread)
			total->thread_label = mem_printf("%s-%" PRIu64, thread, tally->tid);
	}
	return total;
}

static void add_tally(struct regions *regions, const struct board_tally *tally, bool per_thread)
{
	struct region_total *total = total_for(regions, tally, per_thread);

	total->threads++;
	total->calls += tally->calls;
	total->time += tally->time;
	total->left_open += tally->depth > 0;
	total->stray_stops += tally->stray_stops;
	for (size_t i = 0; i < regions->plan->events.count; i++) {
		struct board_count count = tally->counts[i];

		count_add(&total->counts[i].sum,
			  (struct counter_reading){ count.value, MAX(count.enabled, count.running),
						    count.running });
		if (count.error)
			total->counts[i].error = count.error;
	}
	regions->markers += tally->markers;
	regions->marker_time += tally->marker_time;
}

static void warn_of_misuse(const struct regions *regions, const struct region_total *total,
			   const struct notes *notes)
{
	AUTO(free) char *name = text_printable(strings_text(&regions->names, total->key.name));

	if (total->left_open)
		note(notes, NOTE_WARNING,
		     "region '%s' was left open in %" PRIu64 " thread%s; only finished calls count",
		     name, total->left_open, units_plural(total->left_open));
	if (total->stray_stops)
		note(notes, NOTE_WARNING,
		     "region '%s' was stopped %" PRIu64 " time%s without a start; "
		     "start and stop it in the same thread",
		     name, total->stray_stops, units_plural(total->stray_stops));
}

static void warn_of_gaps(const struct regions *regions, const struct notes *notes)
{
	const struct board *board = regions->board;
	uint64_t bad_names = board->bad_names, dropped = board->dropped;

	if (board->refused_by)
		note(notes, NOTE_WARNING,
		     "a program's libhwprof does not match this hwprof and counted nothing; "
		     "run it with this release's library");
	else if (!board->processes)
		note(notes, NOTE_WARNING,
		     "no program loaded libhwprof; link it with `pkg-config --libs hwprof`, or for "
		     "Java keep libhwprof-jni.so beside hwprof.jar, and pass on $" BOARD_VARIABLE);
	else if (!regions->totals.count)
		note(notes, NOTE_WARNING, "the program loaded libhwprof but started no region");
	if (bad_names)
		note(notes, NOTE_WARNING,
		     "ignored %" PRIu64 " marker%s: a name must have 1 to %d bytes", bad_names,
		     units_plural(bad_names), BOARD_NAME_SIZE - 1);
	if (dropped)
		note(notes, NOTE_WARNING,
		     "ignored %" PRIu64 " marker%s for lack of room, so totals may be too low; "
		     "use fewer names, threads or events",
		     dropped, units_plural(dropped));
}

void regions_collect(struct regions *regions, bool per_thread, const struct notes *notes)
{
	size_t event_count = regions->plan->events.count;
	uint64_t claimed = regions->board->tallies;

	for (size_t i = 0; i < claimed && i < board_capacity(event_count); i++) {
		const struct board_tally *tally = board_tally(regions->board, event_count, i);

		if (tally->is_ready)
			add_tally(regions, tally, per_thread);
	}
	regions->threads = regions->board->threads;
	regions->setup_time = regions->board->setup_time;
	vector_each (total, &regions->totals)
		warn_of_misuse(regions, total, notes);
	warn_of_gaps(regions, notes);
}

struct count regions_count(const struct regions *regions, const struct region_total *total,
			   size_t event)
{
	struct count count = total->counts[event].sum;
	bool has_failed = total->counts[event].error != 0;

	if (!total->calls || has_failed ||
	    (regions->board->events[event].is_unscalable && count.running < count.enabled))
		count.sum = NAN;
	if (has_failed && !count.enabled) // A metric would take it for an idle PMU's 0.
		count.enabled = 1;
	return count;
}

void regions_deinit(struct regions *regions)
{
	if (regions->board) {
		unsetenv(BOARD_VARIABLE);
		munmap(regions->board, BOARD_SIZE);
		close(regions->fd);
	}
	vector_each (total, &regions->totals) {
		free(total->thread_label);
		free(total->counts);
	}
	intern_free(&regions->totals);
	strings_free(&regions->names);
}
