// format/schema.h: which field of a row goes into which column, and how. The writer and the reader
// both work from this, so a new column is one line in schema.c.
#pragma once

#include "format/rows.h"

// Stored with each column. The integer codings differ only in what they make small.
enum coding {
	CODING_PLAIN,
	CODING_DELTA, // The signed difference from the row before.
	CODING_REFERENCE, // An id: cheap when it is just above the highest so far.
	CODING_DISTANCE, // An id: the signed difference from the row's own id.
	CODING_TEXT,
	CODING_BYTES,
};

// Added to an integer coding: the first bytes of all values come first, then the second bytes.
enum {
	CODING_IN_PLANES = 0x10
};

enum {
	MAX_COLUMNS = 24
};

// A column's tag in the file is its position in the table's list, from 1.
struct column {
	uint16_t offset, size; // Of the field in the row.
	uint8_t coding;
};

struct schema {
	const char *name;
	size_t row_size;
	uint32_t first_id;
	struct column columns[MAX_COLUMNS]; // Ends with one of size 0.
};

// NULL for a table that this version does not know.
const struct schema *schema_of(unsigned table);
size_t schema_column_count(const struct schema *schema);
