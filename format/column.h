// format/column.h: one field of many rows, to bytes and back.
#pragma once

#include "format/schema.h"

enum {
	MAX_VALUE_SIZE = 1 << 20, // Longer text or bytes are cut to this.
};

// All zeros is an empty column.
struct column_encoder {
	byte_buffer bytes;
	uint64_t state; // The previous or the highest value, as the coding needs.
	bool any_value; // A column of nothing but zeros and empty strings is left out.
};

// Where the statistics of the bytes change, so that compression should start afresh.
typedef VECTOR(size_t) boundary_list;

// Returns the number of bytes added.
size_t column_encode(struct column_encoder *encoder, const struct column *column, const void *row,
		     uint32_t row_id);
// Appends the column's tag, coding, size and values, and empties the encoder.
void column_finish(struct column_encoder *encoder, const struct column *column, unsigned tag,
		   byte_buffer *out, boundary_list *boundaries);

struct row_array {
	void *rows;
	size_t row_size;
	uint32_t count, first_id;
};

// Fills one field of every row; text and bytes point into `bytes`. False if they are malformed.
bool column_decode(const struct column *column, uint64_t stored_coding, struct bytes bytes,
		   const struct row_array *out);
void column_set_default(const struct column *column, const struct row_array *out);
