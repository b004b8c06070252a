// profile/source_labels.h: what inlined functions, source files and lines are called. Labels are
// ids in the profile's strings.
#pragma once

#include "profile/names.h"

struct label_key {
	uint32_t object, text;
};

struct source_labels {
	struct profile *profile;
	bool keep_mangled;
	INTERN(struct {
		struct label_key key; // The symbol.
		struct function_name name;
	}) functions;
	INTERN(struct {
		struct label_key key; // The base name.
		uint32_t path;
		bool is_shared; // By another path.
	}) files;
};

// `names` are those of the profile's functions.
void source_labels_init(struct source_labels *labels, struct profile *profile,
			const struct function_name *names, bool keep_mangled);
void source_labels_deinit(struct source_labels *labels);

struct function_name label_inlined(struct source_labels *labels,
				   const struct profile_source *source);
// Both accept NULL, for code that has no source.
uint32_t label_file(struct source_labels *labels, const struct profile_source *source);
uint32_t label_line(struct source_labels *labels, const struct profile_source *source);
