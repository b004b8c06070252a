#include "report/diff/sides.h"

#include <string.h>

#include "base/text.h"
#include "report/quality.h"

enum {
	TOLERATED_LOSS_PERCENT = 1
};

static const char *const side_names[SIDES] = { "before", "after" };

enum side side_of_run(const struct sides *sides, uint32_t run)
{
	return sides->profile->runs.items[run].input < sides->inputs_before ? BEFORE : AFTER;
}

const struct run *sides_run(const struct sides *sides, enum side side, size_t index)
{
	return &sides->profile->runs.items
			[sides->runs.items[index + (side == AFTER ? sides->run_count[BEFORE] : 0)]];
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

static void leave_out(const struct sides *sides, const struct run *run, const char *reason,
		      const struct notes *notes)
{
	note(notes, NOTE_WARNING, "run %u of %s is left out: it %s", run->row.index + 1,
	     profile_text(sides->profile, sides->profile->inputs.items[run->input].name), reason);
}

// Runs that lack samples stand in only on a side that has no others, and then earn no verdict.
static struct error *choose_runs(struct sides *sides, enum side side, const struct notes *notes)
{
	SCOPED(vector_free) VECTOR(uint32_t) partial = { 0 };
	const struct run *runs = sides->profile->runs.items;
	size_t start = sides->runs.count;

	for (uint32_t run = 0; run < sides->profile->runs.count; run++) {
		if (side_of_run(sides, run) != side)
			continue;
		AUTO(free) char *objection = objection_to(sides, &runs[run]);

		if (objection)
			leave_out(sides, &runs[run], objection, notes);
		else if (is_whole(sides, &runs[run]))
			vector_push(&sides->runs, run);
		else
			vector_push(&partial, run);
	}
	bool has_whole = sides->runs.count > start;

	vector_each (run, &partial) {
		if (has_whole)
			leave_out(sides, &runs[*run], "is unfinished, or has lost samples", notes);
		else
			vector_push(&sides->runs, *run);
	}
	sides->are_whole &= has_whole;
	sides->run_count[side] = sides->runs.count - start;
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
				 .are_whole = true };
	TRY(choose_event(sides, event));
	TRY(choose_runs(sides, BEFORE, notes));
	return choose_runs(sides, AFTER, notes);
}

void sides_deinit(struct sides *sides)
{
	vector_free(&sides->runs);
}

enum trait {
	COMMAND,
	HOST,
	CPU,
	SAMPLER,
	SCOPE,
	TRAITS
};

static char *trait_of(const struct trace_run *run, enum trait trait)
{
	const char *texts[TRAITS] = {
		[HOST] = run->host,
		[CPU] = run->cpu_model,
		[SAMPLER] = run->sampler,
		[SCOPE] = run->flags & RUN_USER_ONLY ? "user space only" : "user space and kernel",
	};

	return trait == COMMAND ? text_command_line(run->command)
				: mem_strdup(texts[trait] ? texts[trait] : "");
}

void sides_warn_of_differences(const struct sides *sides, const struct notes *notes)
{
	static const char *const names[TRAITS] = { "command line", "host", "CPU", "sampler",
						   "what was sampled" };

	for (enum trait trait = COMMAND; trait < TRAITS; trait++) {
		AUTO(free) char *first = trait_of(&sides_run(sides, BEFORE, 0)->row, trait);

		vector_each (run, &sides->runs) {
			AUTO(free)
			char *other = trait_of(&sides->profile->runs.items[*run].row, trait);

			if (strcmp(first, other) == 0)
				continue;
			note(notes, NOTE_WARNING,
			     "the recordings differ in %s, which may explain a change: '%s' and "
			     "'%s'",
			     names[trait], first, other);
			break;
		}
	}
}
