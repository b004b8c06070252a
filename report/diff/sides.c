#include "report/diff/sides.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "profile/quality.h"

#define NOTABLE_LOAD 0.3
#define NOTABLE_SHARE_OF_CPUS 0.1
#define LEAST_TIME_FOR_LOAD NS_PER_SECOND // The machine's time is counted in ticks.

enum {
	TOLERATED_LOSS_PERCENT = 1
};

static const char *const side_names[SIDES] = { "before", "after" };

enum side side_of_run(const struct sides *sides, uint32_t run)
{
	return sides->profile->runs.items[run].input < sides->inputs_before ? BEFORE : AFTER;
}

const struct job *sides_run(const struct sides *sides, enum side side, size_t index)
{
	return sides->runs.items[index + (side == AFTER ? sides->run_count[BEFORE] : 0)];
}

static bool has_event(const struct sides *sides, enum side side, uint32_t event)
{
	for (uint32_t run = 0; run < sides->profile->runs.count; run++) {
		if (side_of_run(sides, run) == side &&
		    intern_find(&sides->profile->runs.items[run].events, event) != NO_ID)
			return true;
	}
	return false;
}

static const char *first_event_on(const struct sides *sides, enum side side)
{
	for (uint32_t event = 0; event < sides->profile->events.count; event++) {
		if (has_event(sides, side, event))
			return profile_event_name(sides->profile, event);
	}
	return "none";
}

static struct error *choose_event(struct sides *sides, const char *name)
{
	sides->event = NO_ID;
	if (name && strcmp(name, ELAPSED_EVENT) == 0)
		return NULL;
	if (name)
		TRY(profile_find_event(sides->profile, name, &sides->event));
	for (uint32_t event = 0; event < sides->profile->events.count; event++) {
		if ((!name || event == sides->event) && has_event(sides, BEFORE, event) &&
		    has_event(sides, AFTER, event)) {
			sides->event = event;
			return NULL;
		}
	}
	if (name)
		return error_new("only one side has the event %s; record both with the same -e",
				 name);
	return error_new(
		"the recordings have no event in common (%s before, %s after); record both with "
		"the same -e, or compare wall time with --event " ELAPSED_EVENT,
		first_event_on(sides, BEFORE), first_event_on(sides, AFTER));
}

// Why a run would mislead, or NULL.
static char *objection_to(const struct sides *sides, const struct run *run)
{
	if (run->end.signal)
		return mem_printf("was killed by signal %u", run->end.signal);
	if (run->end.exit_code)
		return mem_printf("failed with status %u", run->end.exit_code);
	if (sides->event == NO_ID && !(run->end.flags & END_HAS_ELAPSED))
		return mem_strdup("has no elapsed time");
	if (sides->event != NO_ID && intern_find(&run->events, sides->event) == NO_ID)
		return mem_printf("did not sample %s",
				  profile_event_name(sides->profile, sides->event));
	return NULL;
}

static bool is_whole(const struct sides *sides, const struct run *run)
{
	uint64_t lost = add_saturating(run->losses[LOSS_SAMPLES], run->losses[LOSS_DROPPED]);

	if (sides->event == NO_ID)
		return true;
	return run->ended && !input_is_damaged(&sides->profile->inputs.items[run->input]) &&
	       lost <= run->samples * TOLERATED_LOSS_PERCENT / 100;
}

static void leave_out(const struct sides *sides, const struct job *job, const struct run *culprit,
		      const char *reason, const struct notes *notes)
{
	const struct profile *profile = sides->profile;

	note(notes, NOTE_WARNING, "run %u of %s is left out%s: it %s", culprit->row.index + 1,
	     profile_text(profile, profile->inputs.items[culprit->input].name),
	     job->runs.count > 1 ? ", with its other ranks" : "", reason);
}

// Says why, if it is not.
static bool is_usable(const struct sides *sides, const struct job *job, size_t ranks,
		      const struct notes *notes)
{
	vector_each (run, &job->runs) {
		AUTO(free) char *objection = objection_to(sides, *run);

		if (objection) {
			leave_out(sides, job, *run, objection, notes);
			return false;
		}
	}
	if (job->runs.count == ranks)
		return true;

	AUTO(free) char *reason = mem_printf("has %zu of %zu ranks", job->runs.count, ranks);

	leave_out(sides, job, job->runs.items[0], reason, notes);
	return false;
}

// NULL if all of the job's runs are whole.
static const struct run *first_partial(const struct sides *sides, const struct job *job)
{
	vector_each (run, &job->runs) {
		if (!is_whole(sides, *run))
			return *run;
	}
	return NULL;
}

// Runs that lack samples stand in only on a side that has no others, and then earn no verdict.
static struct error *choose_runs(struct sides *sides, enum side side, const struct notes *notes)
{
	SCOPED(vector_free) VECTOR(const struct job *) partial = { 0 };
	size_t start = sides->runs.count, ranks = 0;

	warn_of_odd_ranks(&sides->jobs[side], notes);
	vector_each (job, &sides->jobs[side])
		ranks = MAX(ranks, job->runs.count);
	vector_each (job, &sides->jobs[side]) {
		if (!is_usable(sides, job, ranks, notes))
			continue;
		if (first_partial(sides, job))
			vector_push(&partial, job);
		else
			vector_push(&sides->runs, job);
	}
	bool has_whole = sides->runs.count > start;

	vector_each (job, &partial) {
		if (has_whole)
			leave_out(sides, *job, first_partial(sides, *job),
				  "is unfinished, or has lost samples", notes);
		else
			vector_push(&sides->runs, *job);
	}
	sides->run_count[side] = sides->runs.count - start;
	sides->can_confirm &= has_whole && sides->run_count[side] >= RUNS_FOR_A_VERDICT;
	if (!sides->run_count[side])
		return error_new(
			"no run from %s the change can be compared; record one that succeeds",
			side_names[side]);
	return NULL;
}

struct error *sides_init(struct sides *sides, const struct profile *profile, size_t inputs_before,
			 const char *event, const struct notes *notes)
{
	*sides = (struct sides){ .profile = profile,
				 .inputs_before = inputs_before,
				 .can_confirm = true };
	sides->jobs[BEFORE] = jobs_of(profile, 0, inputs_before);
	sides->jobs[AFTER] = jobs_of(profile, inputs_before, profile->inputs.count);
	TRY(choose_event(sides, event));
	TRY(choose_runs(sides, BEFORE, notes));
	return choose_runs(sides, AFTER, notes);
}

static const char *way_to_repeat(const struct sides *sides)
{
	return profile_counted_input(sides->profile) ? "count both with -r 5"
						     : "record both with --repeat 5";
}

struct error *sides_check_for_gate(const struct sides *sides)
{
	if (sides->can_confirm)
		return NULL;
	return error_new("--fail-above needs %d whole runs a side; %s", RUNS_FOR_A_VERDICT,
			 way_to_repeat(sides));
}

void sides_note_if_unconfirmed(const struct sides *sides, const struct notes *notes)
{
	if (!sides->can_confirm)
		note(notes, NOTE_INFO,
		     "no change is confirmed: a verdict needs %d whole runs a side; %s",
		     RUNS_FOR_A_VERDICT, way_to_repeat(sides));
}

void sides_deinit(struct sides *sides)
{
	jobs_free(&sides->jobs[BEFORE]);
	jobs_free(&sides->jobs[AFTER]);
	vector_free(&sides->runs);
}

enum trait {
	COMMAND,
	HOST,
	CPU,
	SAMPLER,
	SCOPE,
	RANKS,
	TRAITS
};

// The first rank stands for its job, whose others may well be on other hosts.
static char *trait_of(const struct job *job, enum trait trait)
{
	const struct trace_run *run = &job->runs.items[0]->row;
	const char *texts[TRAITS] = {
		[HOST] = run->host,
		[CPU] = run->cpu_model,
		[SAMPLER] = run->sampler,
		[SCOPE] = run_sampled_name(job->runs.items[0]),
	};

	if (trait == RANKS)
		return mem_printf("%zu", job->runs.count);
	return trait == COMMAND ? text_command_line(run->command)
				: mem_strdup(texts[trait] ? texts[trait] : "");
}

// How many CPUs other programs kept busy, on average; NAN if that is not known.
static double load_beside(const struct sides *sides, enum side side)
{
	double others = 0, elapsed = 0;

	for (size_t i = 0; i < sides->run_count[side]; i++) {
		const struct job *job = sides_run(sides, side, i);
		const struct trace_end *end = &job->runs.items[0]->end;

		if (job->runs.count > 1 || !end->machine_time || !(end->flags & END_HAS_CPU_TIME))
			return NAN;
		others += (double)end->machine_time - end->user_time - end->system_time;
		elapsed += end->elapsed;
	}
	return elapsed < LEAST_TIME_FOR_LOAD ? NAN : fmax(others / elapsed, 0);
}

// Neighbours slow a program through its caches and cores, even in CPU time.
static void warn_of_load(const struct sides *sides, const struct notes *notes)
{
	double before = load_beside(sides, BEFORE), after = load_beside(sides, AFTER);
	uint32_t cpus = sides_run(sides, BEFORE, 0)->runs.items[0]->row.cpu_count;

	if (fabs(after - before) > fmax(NOTABLE_LOAD, NOTABLE_SHARE_OF_CPUS * cpus))
		note(notes, NOTE_WARNING,
		     "other programs kept %.1f CPUs busy before and %.1f after, which may explain "
		     "a change; interleave the two sides' runs, or use a quiet machine",
		     before, after);
}

void sides_warn_of_differences(const struct sides *sides, bool with_arguments,
			       const struct notes *notes)
{
	static const char *const names[TRAITS] = {
		"command line", "host", "CPU", "sampler", "what was sampled", "the number of ranks"
	};

	warn_of_load(sides, notes);
	for (enum trait trait = COMMAND; trait < TRAITS; trait++) {
		AUTO(free) char *first = trait_of(sides_run(sides, BEFORE, 0), trait);

		vector_each (run, &sides->runs) {
			AUTO(free) char *other = trait_of(*run, trait);

			if (strcmp(first, other) == 0)
				continue;
			if (trait == COMMAND && !with_arguments) {
				note(notes, NOTE_WARNING,
				     "the recordings differ in command line, "
				     "which may explain a change");
				break;
			}
			note(notes, NOTE_WARNING,
			     "the recordings differ in %s, "
			     "which may explain a change: '%s' and '%s'",
			     names[trait], first, other);
			break;
		}
	}
}
