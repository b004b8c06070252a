// report/diagnostics/patterns.c: filters that matched nothing.
#include "base/suggest.h"
#include "report/diagnostics/warnings.h"

static const char *nearest_name(const struct view *view, enum filter_kind kind, const char *typed)
{
	struct suggestion nearest = { .typed = typed };

	if (kind == FILTER_CGROUPS)
		return NULL;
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
		[FILTER_CGROUPS] = { "cgroup", "cgroup" },
		[FILTER_DSOS] = { "object", "dso" },
		[FILTER_SYMBOLS] = { "function", "sym" },
		[FILTER_FOCUS] = { "function or object", "dso,sym" },
		[FILTER_IGNORE] = { "function or object", "dso,sym" },
		[FILTER_CHARGE_TO] = { "function or object", "dso,sym" },
	};

	if (filter->query.frames == FRAMES_OF_SCRIPTS && !profile_has_scripts(view->profile))
		note(diagnostics, NOTE_WARNING,
		     "--no-native leaves nothing: no Python, Java or JavaScript frame was "
		     "recorded");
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
