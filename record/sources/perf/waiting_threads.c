// A blocked thread's stack does not change, so it can be read from outside, without a signal or a
// stop. /proc tells the system call, sp and pc. The result is kept only if the thread has not run
// meanwhile.
#include "record/sources/perf/waiting_threads.h"

#include <fts.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/units.h"
#include "os/cgroups.h"
#include "os/procfs.h"
#include "record/task_probe.h"

#define SCAN_INTERVAL (500 * NS_PER_MS)
#define LONG_WAIT (500 * NS_PER_MS) // The programs keep all that are so long, and report the end.
// Between scans nothing is added, so the queue need not wait for this producer.
#define NOT_SCANNING (UINT64_MAX - 1)

struct process_maps {
	uint32_t key; // The pid.
	char *text;
};

// One pass over threads.
struct scan {
	struct waiting_threads *threads;
	INTERN(struct process_maps) maps;
};

static struct scan scan_begin(struct waiting_threads *threads)
{
	producer_publish(threads->producer, clock_ns(CLOCK_MONOTONIC));
	return (struct scan){ .threads = threads };
}

static void scan_end(struct scan *scan)
{
	vector_each (maps, &scan->maps)
		free(maps->text);
	intern_free(&scan->maps);
	producer_publish(scan->threads->producer, NOT_SCANNING);
}

void waiting_threads_init(struct waiting_threads *threads, const struct wait_programs *programs,
			  struct producer *producer, uint32_t event)
{
	*threads = (struct waiting_threads){ programs, producer, .event = event };
	producer_publish(producer, NOT_SCANNING);
}

void waiting_threads_deinit(struct waiting_threads *threads)
{
	vector_free(&threads->files.text);
	stack_reader_deinit(&threads->stacks);
	intern_free(&threads->reported);
}

static const char *maps_of(struct scan *scan, uint32_t pid, uint32_t tid)
{
	struct process_maps *maps = intern_item(&scan->maps, pid);

	if (!maps->text)
		maps->text =
			mem_strdup(thread_files_read(&scan->threads->files, pid, tid, THREAD_MAPS));
	return maps->text;
}

static bool add_sample(struct scan *scan, uint32_t pid, struct blocked_thread thread)
{
	struct waiting_threads *threads = scan->threads;
	uint64_t slices = blocked_slices(&threads->files, pid, thread.key);
	struct wait_record record = { .since = thread.since };
	struct blocked_call call;

	if (!blocked_read_place(&threads->files, pid, thread.key, &call))
		return false;
	struct observation observed = blocked_sample(&threads->stacks, pid, thread.key, &call,
						     maps_of(scan, pid, thread.key));

	observed.time = clock_ns(CLOCK_MONOTONIC);
	observed.sample.event = threads->event;
	observed.sample.fields = (struct bytes){ (const uint8_t *)&record, sizeof(record) };
	if (blocked_slices(&threads->files, pid, thread.key) != slices ||
	    (wait_programs_time_waits(threads->programs) &&
	     !wait_programs_is_blocked(threads->programs, thread.key, thread.since)))
		return false;
	producer_add(threads->producer, &observed);
	producer_publish(threads->producer, observed.time);
	return true;
}

static bool report(struct scan *scan, struct blocked_thread thread)
{
	struct process_status status;

	if (!procfs_read_status(thread.key, &status))
		return false;
	bool is_added = add_sample(scan, status.pid, thread);

	thread_files_close(&scan->threads->files, thread.key);
	return is_added;
}

static void list_cgroup(const char *name, task_list *out)
{
	SCOPED(fd_close) int fd = -1;

	error_free(cgroup_open(name, &fd));
	AUTO(free) char *root = mem_printf("/proc/self/fd/%d/", fd);
	FTS *tree = fts_open((char *[]){ root, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);

	for (const FTSENT *entry; tree && (entry = fts_read(tree));) {
		bool is_list = strcmp(entry->fts_name, "cgroup.threads") == 0 ||
			       strcmp(entry->fts_name, "tasks") == 0;
		FILE *file = is_list ? fopen(entry->fts_path, "re") : NULL;

		for (char line[16]; file && fgets(line, sizeof(line), file);)
			vector_push(out, strtoul(line, NULL, 10));
		if (file)
			fclose(file);
	}
	if (tree)
		fts_close(tree);
}

// A wait belongs to the CPU on which it began, and for these that is not known.
static void list_threads(const struct target *target, pid_t command, task_list *out)
{
	SCOPED(vector_free) task_list processes = { 0 };

	if (target->cpus.count)
		return;
	if (target_has_tasks(target)) {
		target_list_threads(target, out);
	} else if (target->cgroup) {
		list_cgroup(target->cgroup, out);
	} else if (target->all_cpus) {
		tasks_in_folder("/proc", &processes);
		vector_each (pid, &processes) {
			AUTO(free) char *folder = mem_printf("/proc/%d/task", *pid);

			tasks_in_folder(folder, out);
		}
	} else {
		struct target launched = *target;

		vector_push(&processes, command);
		launched.processes = processes;
		target_list_threads(&launched, out);
	}
}

// False for a kernel thread, and for one that is gone. Anyone may read this.
static bool has_memory(pid_t tid)
{
	AUTO(free) char *path = mem_printf("/proc/%d/statm", tid);

	return file_read_number(path, 0) > 0;
}

void waiting_threads_begin(struct waiting_threads *threads, const struct target *target,
			   pid_t command)
{
	uint64_t since = clock_ns(CLOCK_MONOTONIC);
	SCOPED(scan_end) struct scan scan = scan_begin(threads);
	SCOPED(vector_free) task_list tids = { 0 };

	list_threads(target, command, &tids);
	vector_each (tid, &tids) {
		struct blocked_call call;

		if (blocked_read_place(&threads->files, *tid, *tid, &call))
			wait_programs_add(threads->programs, *tid, since);
		else if (!*thread_files_read(&threads->files, *tid, *tid, THREAD_CALL))
			threads->unreadable += has_memory(*tid);
		thread_files_close(&threads->files, *tid);
		if (!wait_programs_time_waits(threads->programs))
			report(&scan, (struct blocked_thread){ *tid, since });
	}
}

// The programs report the end of a wait, but that sample may have been lost.
static void end_finished_waits(struct waiting_threads *threads, const blocked_thread_table *blocked)
{
	vector_each (thread, &threads->reported) {
		uint32_t known = intern_find(blocked, thread->key);

		if (known == INTERN_NONE || blocked->items[known].since != thread->since)
			producer_add(threads->producer,
				     &(struct observation){ OBSERVED_SWITCH, .tid = thread->key,
							    .time = clock_ns(CLOCK_MONOTONIC) });
	}
}

static void report_waits_from_before(struct waiting_threads *threads, uint64_t time)
{
	SCOPED(scan_end) struct scan scan = scan_begin(threads);
	SCOPED(intern_free) blocked_thread_table blocked = { 0 };
	blocked_thread_table reported = { 0 };

	wait_programs_list(threads->programs, &blocked);
	end_finished_waits(threads, &blocked);
	vector_each (thread, &blocked) {
		uint32_t known = intern_find(&threads->reported, thread->key);

		if (thread->since > time)
			continue;
		if ((known != INTERN_NONE &&
		     threads->reported.items[known].since == thread->since) ||
		    report(&scan, *thread))
			*intern_item(&reported, thread->key) = *thread;
		else if (task_is_gone(thread->key))
			wait_programs_remove(threads->programs, thread->key);
	}
	intern_free(&threads->reported);
	threads->reported = reported;
}

uint64_t waiting_threads_poll(struct waiting_threads *threads, uint64_t now)
{
	if (!wait_programs_time_waits(threads->programs))
		return NO_DEADLINE;
	if (now >= threads->next_scan) {
		report_waits_from_before(threads, now - LONG_WAIT);
		threads->next_scan = now + SCAN_INTERVAL;
	}
	return threads->next_scan;
}

void waiting_threads_finish(struct waiting_threads *threads)
{
	if (wait_programs_time_waits(threads->programs)) {
		threads->programs->loaded->control->waits.keeps_all = true;
		report_waits_from_before(threads, clock_ns(CLOCK_MONOTONIC));
	}
	producer_close(threads->producer);
}

void waiting_threads_note_gaps(const struct waiting_threads *threads,
			       const struct diagnostics *diagnostics)
{
	const struct capture_program *loaded = threads->programs->loaded;

	if (threads->unreadable)
		note(diagnostics, NOTE_WARNING,
		     "%s thread%s may not be inspected, so waits that began before the recording "
		     "are missing there%s",
		     units_count(threads->unreadable).text, units_plural(threads->unreadable),
		     geteuid() ? "; use sudo" : "");
	if (loaded && loaded->control->waits.overflows)
		note(diagnostics, NOTE_WARNING,
		     "over %s threads were off the CPU at once, so %s waits are missing or have no "
		     "waker; record fewer processes",
		     units_count(MOST_OPEN_WAITS).text,
		     units_count(loaded->control->waits.overflows).text);
}
