// report/annotate/listing.h: an annotation laid out for people.
#pragma once

#include "report/annotate/annotation.h"
#include "report/text_page.h"

struct listing_options {
	bool is_whole; // Every instruction in order, rather than the hot regions, hottest first.
	double percent_limit; // What makes an instruction hot.
	size_t width; // Long names are shortened to suit it.
};

#define DEFAULT_HOT_PERCENT 1.0

void listing_write(const struct annotation *annotation, const struct listing_options *options,
		   text_page *out);
// A copy of the annotation's lines, hottest first.
struct code_line *listing_rank_lines(const struct annotation *annotation);
