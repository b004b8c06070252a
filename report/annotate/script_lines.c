#include "report/annotate/script_lines.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "report/annotate/source_files.h"

enum {
	MAX_UNSAMPLED_LINES = 200, // In a row. A longer stretch is left out.
};

// Only the trace says which file a script came from, and it may be a stranger's. This keeps it to
// source code, away from files such as keys.
static bool is_source_path(const char *path)
{
	static const char *const endings[] = { ".py", ".js",   ".mjs", ".cjs",	 ".ts",
					       ".kt", ".java", ".clj", ".scala", ".groovy" };

	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		if (text_ends_with(path, endings[i]))
			return true;
	}
	return false;
}

// A relative path, which is all that a class file has, could lead to another project's file.
static bool has_function(struct source_files *sources, const struct profile_function *function)
{
	const char *name = strings_text(sources->strings, function->key.name);
	const char *own = strrchr(name, '.') ? strrchr(name, '.') + 1 : name;
	const char *text = source_files_line(sources, function->key.file, 1);

	if (!text || *strings_text(sources->strings, function->key.file) == '/')
		return text;
	for (uint32_t line = 2; text && !strstr(text, own); line++)
		text = source_files_line(sources, function->key.file, line);
	if (!text)
		note(sources->diagnostics, NOTE_WARNING,
		     "not showing %s, which does not mention %s; --symfs DIR names the right "
		     "folder",
		     strings_text(sources->strings, function->key.file), own);
	return text;
}

static void add_texts(struct annotation *annotation, const struct annotation_request *request,
		      const struct profile_function *function, uint64_t started_at)
{
	SCOPED(source_files_deinit)
	struct source_files sources = { .strings = &annotation->profile->strings,
					.symfs = request->search.symfs,
					.diagnostics = request->search.diagnostics,
					.is_script = true,
					.recorded_at = UINT64_MAX,
					.built_at = started_at };

	if (!is_source_path(profile_text(annotation->profile, function->key.file)) ||
	    !has_function(&sources, function))
		return;
	vector_each (line, &annotation->lines) {
		const char *text = source_files_line(&sources, line->key.file, line->key.number);

		if (text)
			line->text = profile_add_text(annotation->profile, "%.*s", MAX_SOURCE_TEXT,
						      text);
	}
}

static int compare_by_line(const void *left, const void *right)
{
	const struct annotation_hit *a = left, *b = right;

	return COMPARE(script_line(a->key.offset), script_line(b->key.offset));
}

void script_lines_add(struct annotation *annotation, const struct annotation_request *request,
		      uint64_t started_at)
{
	const struct profile_function function =
		annotation->profile->functions.items[annotation->hits.items->key.function];
	uint64_t next = function.key.start; // The first line that has not been added.

	vector_sort(&annotation->hits, compare_by_line); // Nothing is looked up in it from here on.
	vector_each (hit, &annotation->hits) {
		uint32_t line = script_line(hit->key.offset);

		if (!next || line > next + MAX_UNSAMPLED_LINES)
			next = line;
		for (; next < line; next++)
			intern_id(&annotation->lines, { function.key.file, next, 0 });
		weight_add(&intern_item(&annotation->lines, { function.key.file, line, 0 })->weight,
			   hit->weight);
		next = MAX(next, line ? line + UINT64_C(1) : 0);
	}
	add_texts(annotation, request, &function, started_at);
}
