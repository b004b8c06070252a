// base/csv.h: writes RFC 4180 records. Set `out`, and leave the rest zero.
#pragma once

#include <stdio.h>

#include "base/guard.h"

struct csv {
	FILE *out;
	bool after_cell;
};

// The text is made printable, and gains a leading ' if a spreadsheet would run it as a formula.
void csv_text(struct csv *csv, const char *text);
void csv_count(struct csv *csv, uint64_t count);
void csv_real(struct csv *csv, double number);
void csv_end_record(struct csv *csv);
