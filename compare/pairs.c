#include "compare/pairs.h"

#include <math.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/units.h"

#define SPARE_CPU_USE 0.25 // Less than this much of a further CPU does not earn a program one.
#define NOTABLE_CPU_DIFFERENCE 0.5
#define LONGEST_PREEMPTION (20 * NS_PER_MS) // Or about so, on a crowded machine.

struct pair_memory {
	struct recorded_run runs[PAIR_SIDES];
	pthread_barrier_t start;
};

static const char *const side_names[PAIR_SIDES] = { "before", "after" };

struct error *pairs_open(struct pairs *pairs, const struct pairs_setup *setup)
{
	*pairs = (struct pairs){ setup, .shared = shared_memory_create(sizeof(*pairs->shared)) };
	TRY(children_init(&pairs->children));
	for (size_t side = 0; side < PAIR_SIDES; side++)
		TRY(words_split(setup->commands[side], &pairs->commands[side]));
	return trace_folder_open(&pairs->folder, setup->save);
}

void pairs_end(struct pairs *pairs)
{
	children_release_signals(&pairs->children);
}

void pairs_close(struct pairs *pairs)
{
	for (size_t side = 0; side < PAIR_SIDES; side++) {
		words_free(&pairs->commands[side]);
		vector_each (path, &pairs->traces[side])
			free(*path);
		vector_free(&pairs->traces[side]);
		vector_free(&pairs->usage[side]);
	}
	trace_folder_close(&pairs->folder);
	children_deinit(&pairs->children);
	shared_memory_destroy(pairs->shared, sizeof(*pairs->shared));
}

static bool goes_on(const struct pairs *pairs)
{
	return pairs->last_end == CHILDREN_SUCCEEDED;
}

// Returns the child that failed, or NULL.
static const struct child *await_children(struct pairs *pairs)
{
	const struct child *failed;

	pairs->last_end = children_wait(&pairs->children, pairs->setup->deadline, &failed);
	pairs->failed_output = failed ? &failed->output : NULL;
	return failed;
}

static int run_shell(void *command)
{
	execl("/bin/sh", "sh", "-c", (char *)command, NULL);
	return 127;
}

static struct error *prepare(struct pairs *pairs)
{
	const char *command = pairs->setup->prepare;

	if (!command || !goes_on(pairs))
		return NULL;
	TRY(children_start(&pairs->children, run_shell, (void *)command));

	const struct child *failed = await_children(pairs);

	return failed ? error_new("--prepare '%s' failed with status %d", command, failed->status)
		      : NULL;
}

static struct recorded_run *describe_run(struct pairs *pairs, size_t side, const char *trace)
{
	struct recorded_run *run = &pairs->shared->runs[side];

	*run = (struct recorded_run){ .settings = pairs->setup->recording };
	run->settings.command = pairs->commands[side].items;
	run->settings.output = trace;
	return run;
}

static struct error *failure_of(const struct pairs *pairs, size_t side, const struct child *child)
{
	const struct recorded_run *run = &pairs->shared->runs[side];
	const char *command = pairs->setup->commands[side];

	if (run->error[0])
		return error_new("%s", run->error);
	if (!run->status)
		return error_new("the recorder of '%s' ended with status %d", command,
				 child->status);
	if (!run->start)
		return error_new("'%s' failed with status %d", command, run->status);
	return error_new(
		"'%s' failed with status %d beside the other command, but not alone in the "
		"warm-up; if the two share a file or a port, or need more CPUs, use --serial",
		command, run->status);
}

static struct error *run_alone(struct pairs *pairs, size_t side, const char *trace)
{
	TRY(prepare(pairs));
	if (!goes_on(pairs))
		return NULL;
	TRY(children_start(&pairs->children, recorded_run_make, describe_run(pairs, side, trace)));

	const struct child *failed = await_children(pairs);

	return failed ? failure_of(pairs, side, failed) : NULL;
}

struct error *pairs_warm_up(struct pairs *pairs)
{
	for (size_t side = 0; side < PAIR_SIDES && goes_on(pairs); side++) {
		TRY(run_alone(pairs, side, "/dev/null"));
		pairs->alone[side] = pairs->shared->runs[side].usage;
	}
	if (pairs->shared->runs[0].warning[0])
		note(pairs->setup->diagnostics, NOTE_WARNING, "%s", pairs->shared->runs[0].warning);
	return NULL;
}

static double cpus_used(const struct run_usage *usage)
{
	return usage->elapsed > 0 ? usage->cpu_time / usage->elapsed : 0;
}

// As many as the busier side used alone, starting with the one that the kernel has given us.
static cpu_set_t choose_cpus(const struct pairs *pairs)
{
	double used = fmax(cpus_used(&pairs->alone[0]), cpus_used(&pairs->alone[1]));
	int wanted = fmax(ceil(used - SPARE_CPU_USE), 1), first = sched_getcpu();
	cpu_set_t allowed = { 0 }, chosen = { 0 };

	sched_getaffinity(0, sizeof(allowed), &allowed);
	for (int i = 0; i < CPU_SETSIZE && CPU_COUNT(&chosen) < wanted; i++) {
		int cpu = (first + i) % CPU_SETSIZE;

		if (CPU_ISSET(cpu, &allowed))
			CPU_SET(cpu, &chosen);
	}
	return chosen;
}

static struct error *run_together(struct pairs *pairs, char *const traces[PAIR_SIDES])
{
	cpu_set_t cpus = choose_cpus(pairs);
	pthread_barrierattr_t attributes;

	pairs->cpu_count = CPU_COUNT(&cpus);
	TRY(prepare(pairs));
	if (!goes_on(pairs))
		return NULL;
	pthread_barrierattr_init(&attributes);
	pthread_barrierattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_barrier_init(&pairs->shared->start, &attributes, PAIR_SIDES);
	for (size_t side = 0; side < PAIR_SIDES; side++) {
		struct recorded_run *run = describe_run(pairs, side, traces[side]);

		run->cpus = &cpus;
		run->start = &pairs->shared->start;
		run->starts_first = side == pairs->count % PAIR_SIDES;
		TRY(children_start(&pairs->children, recorded_run_make, run));
	}
	const struct child *failed = await_children(pairs);

	return failed ? failure_of(pairs, failed - pairs->children.all, failed) : NULL;
}

static struct error *run_in_turn(struct pairs *pairs, char *const traces[PAIR_SIDES])
{
	size_t first = arc4random_uniform(PAIR_SIDES);

	TRY(run_alone(pairs, first, traces[first]));
	return run_alone(pairs, !first, traces[!first]);
}

struct error *pairs_run_next(struct pairs *pairs)
{
	char *traces[PAIR_SIDES];

	for (size_t side = 0; side < PAIR_SIDES; side++)
		traces[side] =
			trace_folder_path(&pairs->folder, side_names[side], pairs->count + 1);

	struct error *err =
		pairs->setup->is_serial ? run_in_turn(pairs, traces) : run_together(pairs, traces);
	bool counts = !err && goes_on(pairs);

	for (size_t side = 0; side < PAIR_SIDES; side++) {
		if (counts) {
			vector_push(&pairs->traces[side], traces[side]);
			vector_push(&pairs->usage[side], pairs->shared->runs[side].usage);
		} else {
			trace_folder_remove(&pairs->folder, side_names[side], pairs->count + 1);
			free(traces[side]);
		}
	}
	pairs->count += counts;
	return err;
}

// Being kept from the CPU by other programs is not waiting.
static bool mostly_waits(const struct run_usage *usage)
{
	return usage->elapsed > 2 * usage->cpu_time + (usage->preemptions + 1) * LONGEST_PREEMPTION;
}

void pairs_warn(const struct pairs *pairs, bool is_wall_time)
{
	const struct diagnostics *diagnostics = pairs->setup->diagnostics;
	const struct run_usage *alone = pairs->alone;
	size_t idler = cpus_used(&alone[1]) < cpus_used(&alone[0]);

	if (pairs->cpu_count)
		note(diagnostics, NOTE_INFO,
		     "the two shared %d CPU%s, as many as they had used alone", pairs->cpu_count,
		     units_plural(pairs->cpu_count));
	if (is_wall_time)
		return;
	if (mostly_waits(&alone[idler]))
		note(diagnostics, NOTE_WARNING,
		     "'%s' mostly waits (%s of CPU time in %s), and only CPU time was compared; "
		     "for wall time, use --serial --event elapsed",
		     pairs->setup->commands[idler], units_duration(alone[idler].cpu_time).text,
		     units_duration(alone[idler].elapsed).text);
	else if (cpus_used(&alone[!idler]) >
		 fmax(cpus_used(&alone[idler]), 1) + NOTABLE_CPU_DIFFERENCE)
		note(diagnostics, NOTE_WARNING,
		     "the two use different numbers of CPUs (%.1f before, %.1f after), so CPU time "
		     "does not say which ends sooner; for that, use --serial --event elapsed",
		     cpus_used(&alone[0]), cpus_used(&alone[1]));
}
