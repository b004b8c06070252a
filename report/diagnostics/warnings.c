#include "report/diagnostics/warnings.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/suggest.h"
#include "base/text.h"
#include "base/units.h"
#include "format/schema.h"
#include "profile/quality.h"
#include "profile/sources.h"
#include "report/diagnostics/runtimes.h"

enum {
	NOTABLE_TRUNCATED_PERCENT = 1,
	NOTABLE_NAMELESS_PERCENT = 10,
	LEAST_COVERED_PERCENT = 70,
};

#define NOTABLE_TIME (100 * NS_PER_MS)

struct recorder_note {
	uint32_t key; // Its text.
	bool is_imported;
};

// Such as "1,024 samples, 12 stacks", or NULL.
static char *list_lost_rows(const struct trace_damage *damage)
{
	char *list = NULL;

	for (unsigned table = TRACE_RUNS; table < TRACE_TABLE_LIMIT; table++) {
		if (!damage->rows[table])
			continue;
		AUTO(free)
		char *item = mem_printf("%s %s", units_count(damage->rows[table]).text,
					schema_of(table)->name);

		text_append(&list, ", ", item);
	}
	return list;
}

static void warn_of_bad_chunks(const struct trace_damage *damage, const char *name,
			       const struct diagnostics *diagnostics)
{
	AUTO(free) char *rows = list_lost_rows(damage);
	AUTO(free)
	char *where = mem_printf("%s unreadable, from byte %" PRIu64,
				 units_size(damage->bytes).text, damage->first_offset);

	note(diagnostics, NOTE_WARNING, "%s is damaged (%s): %s%s lost; the rest is shown", name,
	     damage->bytes ? where : "chunks are missing", rows ? "at least " : "",
	     rows ?: "whatever was there is");
}

static void warn_of_early_end(const struct input *input, const char *name,
			      const struct diagnostics *diagnostics)
{
	if (input->damage.cut)
		note(diagnostics, NOTE_WARNING,
		     "%s is cut short at byte %" PRIu64 ": "
		     "its last chunk and all that followed are lost; the rest is shown",
		     name, input->size);
	else if (input->runs && input->ended_runs == input->runs)
		note(diagnostics, NOTE_WARNING,
		     "%s is unfinished: it holds %" PRIu32 " of %" PRIu32 " runs", name,
		     input->runs, input->planned_runs);
	else
		note(diagnostics, NOTE_WARNING,
		     "%s is unfinished: its end is missing, as when the recorder was killed or is "
		     "still running; what it holds is shown",
		     name);
}

void warn_of_damage(const struct profile *profile, const struct diagnostics *diagnostics)
{
	vector_each (input, &profile->inputs) {
		const char *name = profile_text(profile, input->name);

		if (input->damage.bytes || input->damage.chunks)
			warn_of_bad_chunks(&input->damage, name, diagnostics);
		if (input->unusable_samples)
			note(diagnostics, NOTE_WARNING,
			     "%s is damaged: %s sample%s "
			     "with no valid stack, thread, event or period counted as lost",
			     name, units_count(input->unusable_samples).text,
			     units_plural(input->unusable_samples));
		if (!input_is_finished(input))
			warn_of_early_end(input, name, diagnostics);
	}
}

void warn_of_losses(const uint64_t losses[LOSS_KIND_LIMIT], uint64_t samples_kept,
		    const struct diagnostics *diagnostics)
{
	static const struct {
		const char *what, *remedy;
	} kinds[LOSS_KIND_LIMIT] = {
		[LOSS_SAMPLES] = { "samples were lost in a full ring",
				   "record with larger rings (-m SIZE) or a lower -F" },
		[LOSS_RECORDS] = { "records of mappings or threads were lost",
				   "names may be missing; record with larger rings (-m SIZE)" },
		[LOSS_THROTTLES] = { "times that the kernel paused sampling",
				     "busy spells are under-counted; record with a lower -F" },
		[LOSS_DROPPED] = { "samples were lost as the recorder fell behind",
				   "record with a lower -F" },
	};

	for (size_t kind = 0; kind < LOSS_KIND_LIMIT; kind++) {
		if (losses[kind])
			note(diagnostics, NOTE_WARNING, "%s: %s, beside %s samples kept; %s",
			     kinds[kind].what, units_count(losses[kind]).text,
			     units_count(samples_kept).text, kinds[kind].remedy);
	}
}

static const char *truncation_cause(enum trace_root root, bool is_imported)
{
	if (root == ROOT_STACK_TRUNCATED && is_imported)
		return "they outgrew perf's stack copy, which is 8 KiB by default; give perf "
		       "--call-graph dwarf,65528, or use `hwprof record -g`";
	switch (root) {
	case ROOT_STACK_TRUNCATED:
		return "they outgrew the stack copy, which is at most 64 KiB; build with "
		       "-fno-omit-frame-pointer and record with --call-graph fp";
	case ROOT_UNWIND_FAILED:
		return "a frame had no usable unwind data or frame pointer; build that code with "
		       "-fasynchronous-unwind-tables and -fno-omit-frame-pointer";
	case ROOT_TOO_DEEP:
		return "they had too many frames; with --call-graph fp, raise "
		       "kernel.perf_event_max_stack or record with -g";
	case ROOT_OVERLOAD:
		return "the recorder had no time to unwind them; record with a lower -F";
	case ROOT_LOST:
		return "a ring was full; record with larger rings (-m SIZE)";
	default:
		return "this hwprof does not know the reason given; a newer one may";
	}
}

static void warn_of_truncation(const struct profile *profile, const struct quality *quality,
			       const struct diagnostics *diagnostics)
{
	uint64_t notable = quality->stacks * NOTABLE_TRUNCATED_PERCENT / 100;
	bool is_imported = true;

	vector_each (run, &profile->runs)
		is_imported &= run_is_imported(run);
	for (unsigned root = ROOT_STACK_TRUNCATED; root < FIRST_STACK_ID; root++) {
		if (quality->by_root[root] > notable)
			note(diagnostics, NOTE_WARNING, "%s of stacks are %s: %s",
			     units_share(quality->by_root[root], quality->stacks).text,
			     root == ROOT_LOST ? "lost" : "truncated",
			     truncation_cause(root, is_imported));
	}
}

static const char *naming_remedy(const struct profile_object *object)
{
	bool is_kernel = object_is_kernel(object);

	if (is_kernel && object->is_imported)
		return "there are no symbols for that kernel here; run `hwprof import` as root "
		       "where it was recorded, before a reboot";
	if (object->flags & OBJECT_UNREADABLE && object->is_imported)
		return "no copy of that build is here; give --symfs DIR";
	if (object->flags & OBJECT_STRIPPED && object->is_imported)
		return "it is stripped; install its debug symbols, and read the perf.data again";
	if (is_kernel)
		return "record as root, so that /proc/kallsyms gives addresses";
	if (object->key.kind == OBJECT_JIT)
		return "it is code that was generated at run time";
	if (object->key.kind == OBJECT_UNKNOWN)
		return "the recorder saw no mapping at those addresses";
	if (object->flags & OBJECT_UNREADABLE)
		return "the recorder could not read the file; make it readable and record again";
	if (object->flags & OBJECT_STRIPPED)
		return "it is stripped; "
		       "install its debug symbols or build it unstripped, and record again";
	return "no symbol covers that code";
}

static void warn_of_nameless_code(const struct profile *profile, uint64_t samples,
				  const struct diagnostics *diagnostics)
{
	AUTO(free) struct object_use *uses = object_uses_of(profile);

	for (size_t i = 0; i < profile->objects.count; i++) {
		const struct profile_object *object = &profile->objects.items[i];

		if (uses[i].nameless > samples * NOTABLE_NAMELESS_PERCENT / 100)
			note(diagnostics, NOTE_WARNING, "%s of samples have no symbol in %s: %s",
			     units_share(uses[i].nameless, samples).text,
			     profile_text(profile, object->key.path), naming_remedy(object));
	}
}

// Each wait is measured, so a few of them are as exact as many.
static bool has_waits(const struct profile *profile)
{
	vector_each (event, &profile->events) {
		if (event->flags & EVENT_OFF_CPU)
			return true;
	}
	return false;
}

static void warn_of_waiting(const struct profile *profile, const struct diagnostics *diagnostics)
{
	struct timing timing = timing_of(profile);
	uint64_t elapsed = 0; // Each rank has its own time to wait in.

	if (has_waits(profile))
		return;
	vector_each (run, &profile->runs) {
		if (run->row.flags & RUN_SYSTEM_WIDE)
			return;
		elapsed = add_saturating(elapsed, run->end.elapsed);
	}
	if (timing.has_elapsed && timing.has_cpu_time && timing.elapsed >= NOTABLE_TIME &&
	    timing.cpu_time < elapsed / 2)
		note(diagnostics, NOTE_WARNING,
		     "the program mostly waited: samples cover only the %s of %s that it ran; "
		     "`hwprof record -g --off-cpu` shows where it waits",
		     units_duration(timing.cpu_time).text, units_duration(elapsed).text);
}

// The CPU time that an event's samples should add up to, or 0 if that is not known.
static uint64_t time_to_cover(const struct profile *profile, uint32_t event)
{
	const char *modifiers = strrchr(profile_event_name(profile, event), ':') ?: "";
	bool has_user = strchr(modifiers, 'u') || !strchr(modifiers, 'k');
	bool has_kernel = strchr(modifiers, 'k') || !strchr(modifiers, 'u');
	uint64_t time = 0;

	vector_each (run, &profile->runs) {
		if (intern_find(&run->events, event) == NO_ID)
			continue;
		if (!run_was_launched(run) || !(run->end.flags & END_HAS_CPU_TIME))
			return 0;
		if (has_user)
			time = add_saturating(time, run->end.user_time);
		if (has_kernel && !(run->row.flags & RUN_USER_ONLY))
			time = add_saturating(time, run->end.system_time);
	}
	return time;
}

static void warn_of_unsampled_time(const struct profile *profile, const struct quality *quality,
				   const struct diagnostics *diagnostics)
{
	uint32_t id = 0;

	while (id < profile->events.count &&
	       (profile->events.items[id].flags & (EVENT_COUNTS_NANOSECONDS | EVENT_OFF_CPU)) !=
		       EVENT_COUNTS_NANOSECONDS)
		id++;
	if (id == profile->events.count || quality->lost || quality->losses[LOSS_THROTTLES] ||
	    !quality->finished || quality->damaged)
		return;

	uint64_t time = time_to_cover(profile, id),
		 covered = profile->events.items[id].total.period;

	if (time >= NOTABLE_TIME && covered < time / 100 * LEAST_COVERED_PERCENT)
		note(diagnostics, NOTE_WARNING,
		     "the samples of %s cover only %s of the %s of CPU time: a thread that runs "
		     "for less than one period gets no sample; record with a higher -F",
		     profile_event_name(profile, id), units_duration(covered).text,
		     units_duration(time).text);
}

static void repeat_recorder_notes(const struct profile *profile,
				  const struct diagnostics *diagnostics)
{
	SCOPED(intern_free) INTERN(struct recorder_note) texts = { 0 };
	bool user_only = false;

	vector_each (run, &profile->runs) {
		user_only |= (run->row.flags & RUN_USER_ONLY) != 0;
		vector_each (text, &run->notes)
			intern_item(&texts, *text)->is_imported = run_is_imported(run);
	}
	vector_each (text, &texts)
		note(diagnostics, NOTE_INFO, "%s: %s",
		     text->is_imported ? "while importing" : "while recording",
		     profile_text(profile, text->key));
	if (user_only)
		note(diagnostics, NOTE_INFO,
		     "only user space was sampled: shares leave out the kernel");
}

void warn_of_problems(const struct profile *profile, const struct diagnostics *diagnostics)
{
	struct quality quality = quality_of(profile);

	repeat_recorder_notes(profile, diagnostics);
	if (!quality.samples && quality.finished && !quality.damaged &&
	    !profile_counted_input(profile))
		note(diagnostics, NOTE_WARNING,
		     "no samples were taken; record a longer run, or with a higher -F");
	else if (quality.selected && quality.selected < FEW_SAMPLES && !has_waits(profile))
		note(diagnostics, NOTE_WARNING,
		     "only %" PRIu64
		     " sample%s, so shares are rough; record a longer run, or with a higher -F",
		     quality.selected, units_plural(quality.selected));
	warn_of_losses(quality.losses, quality.samples, diagnostics);
	warn_of_truncation(profile, &quality, diagnostics);
	warn_of_nameless_code(profile, quality.selected, diagnostics);
	warn_of_silent_runtimes(profile, diagnostics);
	warn_of_missing_sources(profile, diagnostics);
	warn_of_unsampled_time(profile, &quality, diagnostics);
	warn_of_waiting(profile, diagnostics);
}

static const char *nearest_name(const struct view *view, enum filter_kind kind, const char *typed)
{
	struct suggestion nearest = { .typed = typed };

	if (kind == FILTER_COMMS) {
		for (size_t i = 0; i < view->thread_count; i++)
			suggestion_offer(&nearest, view_text(view, view->thread_names[i]));
		return nearest.best;
	}
	vector_each (frame, &view->frames) {
		if (kind != FILTER_DSOS)
			suggestion_offer(&nearest, view_text(view, frame->plain_name));
		if (kind != FILTER_SYMBOLS)
			suggestion_offer(&nearest, view_text(view, frame->key.object_name));
	}
	return nearest.best;
}

void warn_of_idle_patterns(const struct view *view, const struct filter *filter,
			   const struct diagnostics *diagnostics)
{
	static const struct {
		const char *what, *sort;
	} kinds[FILTER_KIND_LIMIT] = {
		[FILTER_COMMS] = { "command", "comm" },
		[FILTER_DSOS] = { "object", "dso" },
		[FILTER_SYMBOLS] = { "function", "sym" },
		[FILTER_FOCUS] = { "function or object", "dso,sym" },
		[FILTER_IGNORE] = { "function or object", "dso,sym" },
		[FILTER_CHARGE_TO] = { "function or object", "dso,sym" },
	};

	for (unsigned kind = 0; kind < FILTER_KIND_LIMIT; kind++) {
		vector_each (pattern, &filter->patterns[kind]) {
			if (pattern->has_matched)
				continue;
			const char *near = nearest_name(view, kind, pattern->text);

			if (near)
				note(diagnostics, NOTE_WARNING,
				     "no sampled %s matches '%s'; did you mean '%s'?",
				     kinds[kind].what, pattern->text, near);
			else
				note(diagnostics, NOTE_WARNING,
				     "no sampled %s matches '%s'; "
				     "`hwprof report --sort %s` lists them",
				     kinds[kind].what, pattern->text, kinds[kind].sort);
		}
	}
}
