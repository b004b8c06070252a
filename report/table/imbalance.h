// report/table/imbalance.h: each row's least, mean and greatest cost over the ranks of a job.
#pragma once

#include "report/table/print.h"

// Fails unless every run has a rank, and there are several.
MUST_USE struct error *imbalance_print(const struct view *view,
				       const struct report_options *options,
				       const struct output *output);
