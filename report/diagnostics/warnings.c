#include "report/diagnostics/warnings.h"

#include "report/diagnostics/checks.h"

enum {
	MAX_WARNINGS = 4
};

struct recorder_note {
	uint32_t key; // Its text.
	bool is_imported;
};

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

static void warn_of_heaviest(const struct profile *profile, size_t most,
			     const struct diagnostics *diagnostics)
{
	SCOPED(findings_free) finding_list findings = { 0 };
	struct checked_profile checked = { profile, quality_of(profile),
					   recording_setup_of(profile) };

	check_losses(&checked.setup, checked.quality.losses, checked.quality.samples, &findings);
	if (!setup_has_only_heap(&checked.setup))
		check_coverage(&checked, &findings);
	check_heap(&checked, &findings);
	check_names(&checked, &findings);
	check_stacks(&checked, &findings);
	findings_tell(&findings, most, diagnostics);
	repeat_recorder_notes(profile, diagnostics);
	warn_of_missing_sources(profile, diagnostics);
}

void warn_of_problems(const struct profile *profile, const struct diagnostics *diagnostics)
{
	warn_of_heaviest(profile, MAX_WARNINGS, diagnostics);
}

void warn_of_all_problems(const struct profile *profile, const struct diagnostics *diagnostics)
{
	warn_of_heaviest(profile, SIZE_MAX, diagnostics);
}
