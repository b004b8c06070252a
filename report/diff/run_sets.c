#include "report/diff/run_sets.h"

#include <string.h>
#include <sys/param.h>

#include "profile/quality.h"
#include "report/diff/periods.h"

enum {
	TOLERATED_LOSS_PERCENT = 1
};

static const char *const side_names[SIDES] = { "before", "after" };

enum side side_of_run(const struct run_sets *run_sets, uint32_t run)
{
	return run_sets->profile->runs.items[run].input < run_sets->inputs_before ? BEFORE : AFTER;
}

const struct job *run_sets_run(const struct run_sets *run_sets, enum side side, size_t index)
{
	return run_sets->runs.items[index + (side == AFTER ? run_sets->run_count[BEFORE] : 0)];
}

static bool has_event(const struct run_sets *run_sets, enum side side, uint32_t event)
{
	for (uint32_t run = 0; run < run_sets->profile->runs.count; run++) {
		if (side_of_run(run_sets, run) == side &&
		    intern_find(&run_sets->profile->runs.items[run].events, event) != NO_ID)
			return true;
	}
	return false;
}

static const char *first_event_on(const struct run_sets *run_sets, enum side side)
{
	for (uint32_t event = 0; event < run_sets->profile->events.count; event++) {
		if (has_event(run_sets, side, event))
			return profile_event_name(run_sets->profile, event);
	}
	return "none";
}

static struct error *choose_event(struct run_sets *run_sets, const char *name)
{
	run_sets->event = NO_ID;
	if (name && strcmp(name, ELAPSED_EVENT) == 0)
		return NULL;
	if (name)
		TRY(profile_find_event(run_sets->profile, name, &run_sets->event));
	for (uint32_t event = 0; event < run_sets->profile->events.count; event++) {
		if ((!name || event == run_sets->event) && has_event(run_sets, BEFORE, event) &&
		    has_event(run_sets, AFTER, event)) {
			run_sets->event = event;
			return NULL;
		}
	}
	if (name)
		return error_new("only one side has the event %s; record both with the same -e",
				 name);
	return error_new(
		"the recordings have no event in common (%s before, %s after); record both with "
		"the same -e, or compare wall time with --event " ELAPSED_EVENT,
		first_event_on(run_sets, BEFORE), first_event_on(run_sets, AFTER));
}

// Why a run would mislead, or NULL.
static char *reason_to_leave_out(const struct run_sets *run_sets, const struct run *run)
{
	if (run->end.elapsed && !run_selected_time(run) && !run_sets->are_periods)
		return mem_strdup("lies outside --since and --until");
	if (run->end.signal && !run_sets->are_periods)
		return mem_printf("was killed by signal %u", run->end.signal);
	if (run->end.exit_code && !run_sets->are_periods)
		return mem_printf("failed with status %u", run->end.exit_code);
	if (run_sets->event == NO_ID && !(run->end.flags & END_HAS_ELAPSED))
		return mem_strdup("has no elapsed time");
	if (run_sets->event != NO_ID && intern_find(&run->events, run_sets->event) == NO_ID)
		return mem_printf("did not sample %s",
				  profile_event_name(run_sets->profile, run_sets->event));
	return NULL;
}

static bool is_whole(const struct run_sets *run_sets, const struct run *run)
{
	uint64_t lost = samples_lost(run->losses);

	if (run_sets->event == NO_ID)
		return true;
	return (run->ended || run_sets->are_periods) &&
	       !input_is_damaged(&run_sets->profile->inputs.items[run->input]) &&
	       lost <= run->samples * TOLERATED_LOSS_PERCENT / 100;
}

static void leave_out(const struct run_sets *run_sets, const struct job *job,
		      const struct run *culprit, const char *reason,
		      const struct diagnostics *diagnostics)
{
	const struct profile *profile = run_sets->profile;

	note(diagnostics, NOTE_WARNING, "run %u of %s is left out%s: it %s", culprit->row.index + 1,
	     profile_text(profile, profile->inputs.items[culprit->input].name),
	     job->ranks > 1 ? ", with its other ranks" : "", reason);
}

// Says why, if it is not.
static bool is_usable(const struct run_sets *run_sets, const struct job *job, size_t ranks,
		      const struct diagnostics *diagnostics)
{
	vector_each (run, &job->runs) {
		AUTO(free) char *reason = reason_to_leave_out(run_sets, *run);

		if (reason) {
			leave_out(run_sets, job, *run, reason, diagnostics);
			return false;
		}
	}
	if (job->ranks == ranks)
		return true;

	AUTO(free) char *reason = mem_printf("has %zu of %zu ranks", job->ranks, ranks);

	leave_out(run_sets, job, job->runs.items[0], reason, diagnostics);
	return false;
}

// NULL if all of the job's runs are whole.
static const struct run *first_partial(const struct run_sets *run_sets, const struct job *job)
{
	vector_each (run, &job->runs) {
		if (!is_whole(run_sets, *run))
			return *run;
	}
	return NULL;
}

// Runs that lack samples stand in only on a side that has no others, and then earn no verdict.
static struct error *choose_runs(struct run_sets *run_sets, enum side side,
				 const struct diagnostics *diagnostics)
{
	SCOPED(vector_free) VECTOR(const struct job *) partial = { 0 };
	size_t start = run_sets->runs.count, ranks = 0;

	warn_of_odd_ranks(&run_sets->jobs[side], diagnostics);
	vector_each (job, &run_sets->jobs[side])
		ranks = MAX(ranks, job->ranks);
	vector_each (job, &run_sets->jobs[side]) {
		if (!is_usable(run_sets, job, ranks, diagnostics))
			continue;
		if (first_partial(run_sets, job))
			vector_push(&partial, job);
		else
			vector_push(&run_sets->runs, job);
	}
	bool has_whole = run_sets->runs.count > start;

	vector_each (job, &partial) {
		if (has_whole)
			leave_out(run_sets, *job, first_partial(run_sets, *job),
				  "is unfinished, or has lost samples", diagnostics);
		else
			vector_push(&run_sets->runs, *job);
	}
	run_sets->run_count[side] = run_sets->runs.count - start;
	run_sets->can_confirm &= has_whole && run_sets->run_count[side] >= RUNS_FOR_A_VERDICT;
	if (!run_sets->run_count[side])
		return error_new(
			"no run from %s the change can be compared; record one that succeeds",
			side_names[side]);
	return NULL;
}

static uint64_t start_of(const struct job *job)
{
	return job->runs.items[0]->row.wall_start;
}

static int compare_starts(const void *left, const void *right)
{
	return COMPARE(start_of(left), start_of(right));
}

// Whether the runs, in order of time, come in twos with one from each side.
static bool took_turns(const job_list jobs[SIDES])
{
	uint64_t previous = 0;

	if (jobs[BEFORE].count != jobs[AFTER].count)
		return false;
	for (size_t i = 0; i < jobs[BEFORE].count; i++) {
		uint64_t before = start_of(&jobs[BEFORE].items[i]);
		uint64_t after = start_of(&jobs[AFTER].items[i]);

		if (before == after || MIN(before, after) <= previous)
			return false;
		previous = MAX(before, after);
	}
	return true;
}

// Leaves out the partner of each run that was left out, unless too few pairs would remain.
static void pair_runs(struct run_sets *run_sets)
{
	const job_list *jobs = run_sets->jobs;

	if (!run_sets->can_confirm || !took_turns(jobs))
		return;
	AUTO(free) uint8_t *usable = mem_zalloc(jobs[BEFORE].count); // Runs, in each pair.
	size_t pairs = 0;

	for (enum side side = BEFORE; side < SIDES; side++) {
		for (size_t i = 0; i < run_sets->run_count[side]; i++)
			pairs += ++usable[run_sets_run(run_sets, side, i) - jobs[side].items] ==
				 SIDES;
	}
	if (pairs < RUNS_FOR_A_VERDICT)
		return;
	run_sets->is_paired = true;
	run_sets->runs.count = 0;
	for (enum side side = BEFORE; side < SIDES; side++) {
		run_sets->run_count[side] = pairs;
		vector_each (job, &jobs[side]) {
			if (usable[job - jobs[side].items] == SIDES)
				vector_push(&run_sets->runs, job);
		}
	}
}

struct error *run_sets_init(struct run_sets *run_sets, const struct profile *profile,
			    size_t inputs_before, const char *event,
			    const struct diagnostics *diagnostics)
{
	*run_sets = (struct run_sets){ .profile = profile,
				       .inputs_before = inputs_before,
				       .can_confirm = true,
				       .are_periods = profile_is_rotated(profile) };
	run_sets->jobs[BEFORE] = jobs_of(profile, 0, inputs_before);
	run_sets->jobs[AFTER] = jobs_of(profile, inputs_before, profile->inputs.count);
	vector_sort(&run_sets->jobs[BEFORE], compare_starts);
	vector_sort(&run_sets->jobs[AFTER], compare_starts);
	TRY(choose_event(run_sets, event));
	if (run_sets->are_periods && run_sets->event == NO_ID)
		return error_usage("a period's length says nothing of the program; drop --event");
	for (enum side side = BEFORE; side < SIDES && run_sets->are_periods; side++)
		periods_join_short(&run_sets->jobs[side]);
	TRY(choose_runs(run_sets, BEFORE, diagnostics));
	TRY(choose_runs(run_sets, AFTER, diagnostics));
	pair_runs(run_sets);
	return NULL;
}

bool run_sets_ran_at_once(const struct run_sets *run_sets)
{
	const struct job *before = run_sets_run(run_sets, BEFORE, 0);
	const struct job *after = run_sets_run(run_sets, AFTER, 0);
	uint64_t gap =
		MAX(start_of(before), start_of(after)) - MIN(start_of(before), start_of(after));

	return gap && gap < MIN(before->end.elapsed, after->end.elapsed);
}

static const char *way_to_repeat(const struct run_sets *run_sets)
{
	if (run_sets->are_periods)
		return "each file is a run, so compare longer spans";
	return profile_counted_input(run_sets->profile) ? "count both with -r 5"
							: "record both with --repeat 5";
}

struct error *run_sets_check_for_gate(const struct run_sets *run_sets)
{
	if (run_sets->can_confirm)
		return NULL;
	return error_new("gate undecided: --fail-above needs %d whole runs a side; %s",
			 RUNS_FOR_A_VERDICT, way_to_repeat(run_sets));
}

void run_sets_note_if_unconfirmed(const struct run_sets *run_sets,
				  const struct diagnostics *diagnostics)
{
	if (!run_sets->can_confirm)
		note(diagnostics, NOTE_INFO,
		     "no change is confirmed: a verdict needs %d whole runs a side; %s",
		     RUNS_FOR_A_VERDICT, way_to_repeat(run_sets));
}

void run_sets_deinit(struct run_sets *run_sets)
{
	jobs_free(&run_sets->jobs[BEFORE]);
	jobs_free(&run_sets->jobs[AFTER]);
	vector_free(&run_sets->runs);
}
