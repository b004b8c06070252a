// report/annotate/print.h: an annotation in each format. CSV and JSON have every instruction.
#pragma once

#include "base/output.h"
#include "report/annotate/listing.h"

void annotation_print(const struct annotation *annotation, const struct listing_options *options,
		      const struct output *output);
