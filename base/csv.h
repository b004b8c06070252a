// base/csv.h: writes RFC 4180 records. Start from { .out = file }.
#pragma once

#include <stdio.h>

#include "base/guard.h"

struct csv {
	FILE *out;
	const char *separator; // NULL for a comma.
	bool after_cell;
};

bool csv_is_formula(const char *text); // Whether a spreadsheet would run it.

// The text is made printable, and gains a leading ' if it is a formula.
void csv_text(struct csv *csv, const char *text);
void csv_count(struct csv *csv, uint64_t count);
void csv_real(struct csv *csv, double number);
void csv_end_record(struct csv *csv);
