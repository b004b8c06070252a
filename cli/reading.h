// cli/reading.h: what the commands that read traces share: their inputs, filters and warnings.
#pragma once

#include "cli/options.h"
#include "report/view.h"

// All zeros to begin with.
struct reading {
	VECTOR(const char *) paths;
	struct filter filter;
	struct profile profile;
	struct view view;
};

void reading_add_input_option(struct reading *reading, struct options *options);
void reading_add_filter_options(struct reading *reading, struct options *options);
void reading_deinit(struct reading *reading);

// Loads the files given with -i or as operands, or else the default one, into the profile.
MUST_USE struct error *reading_load(struct reading *reading, const struct options *options);
// Loads them, and builds the view too.
MUST_USE struct error *reading_load_view(struct reading *reading, const struct options *options);
// To be called after the results are printed, so that they do not push the warnings out of sight.
void reading_warn(const struct reading *reading);
