#include "profile/source_labels.h"

#include <inttypes.h>

#include "base/file.h"

static struct label_key base_name_of(struct profile *profile, const struct profile_source *source)
{
	const char *base = path_base(profile_text(profile, source->file));

	return (struct label_key){ source->key.object, strings_add(&profile->strings, base) };
}

// So that a function's inlined copies share the row of its real one, whatever that is labelled.
static void adopt_names(struct source_labels *labels, const struct function_name *names)
{
	for (size_t i = 0; i < labels->profile->functions.count; i++) {
		const struct profile_function *function = &labels->profile->functions.items[i];
		struct function_name *known =
			&intern_item(&labels->functions,
				     { function->key.object, function->key.name })
				 ->name;

		if (!known->label)
			*known = names[i];
		else if (known->label != names[i].label) // It could be either.
			known->label = known->plain;
	}
}

void source_labels_init(struct source_labels *labels, struct profile *profile,
			const struct function_name *names, bool keep_mangled)
{
	*labels = (struct source_labels){ .profile = profile, .keep_mangled = keep_mangled };
	if (profile->sources.count)
		adopt_names(labels, names);
	vector_each (source, &profile->sources) {
		if (!source->file)
			continue;
		__auto_type file = intern_item(&labels->files, base_name_of(profile, source));

		file->is_shared |= file->path && file->path != source->file;
		file->path = source->file;
	}
}

void source_labels_deinit(struct source_labels *labels)
{
	intern_free(&labels->functions);
	intern_free(&labels->files);
}

static uint32_t spell(struct source_labels *labels, uint32_t symbol)
{
	return name_symbol(labels->profile, profile_text(labels->profile, symbol),
			   labels->keep_mangled);
}

struct function_name label_inlined(struct source_labels *labels,
				   const struct profile_source *source)
{
	if (!source->function) {
		uint32_t unknown = strings_add(&labels->profile->strings, UNKNOWN_NAME);

		return (struct function_name){ .plain = unknown, .label = unknown };
	}

	struct function_name *name =
		&intern_item(&labels->functions, { source->key.object, source->function })->name;

	if (!name->label)
		name->label = name->plain = spell(labels, source->function);
	return *name;
}

uint32_t label_file(struct source_labels *labels, const struct profile_source *source)
{
	if (!source || !source->file)
		return strings_add(&labels->profile->strings, UNKNOWN_NAME);

	struct label_key base = base_name_of(labels->profile, source);

	return intern_item(&labels->files, base)->is_shared ? source->file : base.text;
}

uint32_t label_line(struct source_labels *labels, const struct profile_source *source)
{
	uint32_t file = label_file(labels, source);
	const char *name = profile_text(labels->profile, file);

	if (!source || !source->file)
		return file;
	if (!source->line)
		return profile_add_text(labels->profile, "%s:?", name);
	return profile_add_text(labels->profile, "%s:%" PRIu32, name, source->line);
}
