// cli/diffing.h: what `diff` and `compare` share: their options, the analysis, the page and the
// gate.
#pragma once

#include "cli/reading.h"
#include "report/diff/gate.h"
#include "report/html/document.h"

struct diffing {
	struct reading reading;
	size_t files_before; // Of the reading's paths. The rest are after.
	bool commands_may_differ;

	// The options.
	struct output output;
	const char *sort, *page_path;
	struct export_options page_options;
	bool by_children;
	double fail_above, percent_limit;

	// The results.
	struct sort_order order;
	struct note_log log; // What the page is to repeat.
	struct run_sets run_sets;
	struct diff diff;
	struct gate gate;
};

void diffing_init(struct diffing *diffing, struct options *options); // Adds the options.
void diffing_deinit(struct diffing *diffing);

// The steps, in order. The first needs no traces.
MUST_USE struct error *diffing_check_options(struct diffing *diffing);
MUST_USE struct error *diffing_load(struct diffing *diffing);
MUST_USE struct error *diffing_analyse(struct diffing *diffing); // Not for counts.
MUST_USE struct error *diffing_write_page(struct diffing *diffing); // If one was asked for.
struct diff_layout diffing_layout(const struct diffing *diffing);
// Says how the gate ended, and gives the exit status.
int diffing_report_gate(const struct diffing *diffing, bool is_strict);

static inline bool diffing_has_gate(const struct diffing *diffing)
{
	return diffing->fail_above != NOT_GIVEN;
}
