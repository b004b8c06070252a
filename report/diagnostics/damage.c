// report/diagnostics/damage.c: what is missing from the files themselves.
#include <inttypes.h>

#include "base/text.h"
#include "base/units.h"
#include "format/schema.h"
#include "profile/quality.h"
#include "report/diagnostics/warnings.h"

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
		if (!input_is_finished(input) && !input->is_current_period && !input->was_removed)
			warn_of_early_end(input, name, diagnostics);
	}
}
