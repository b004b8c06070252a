// profile/fields.h: a tracepoint's fields as text. Neither the format nor the values are trusted.
#pragma once

#include <stdio.h>

#include "base/bytes.h"

enum field_storage {
	FIELD_IN_PLACE,
	FIELD_DATA_LOC, // It holds the length and the offset of its value.
	FIELD_REL_LOC, // The same, but the offset is from the field's end.
};

struct field {
	char *name;
	uint32_t offset, size;
	uint32_t item_size; // In an array.
	enum field_storage storage;
	bool is_signed, is_pointer, is_array, is_text;
};

typedef VECTOR(struct field) field_list;

// Reads the kernel's format text. Leaves out the fields that all tracepoints have, and lines that
// make no sense.
field_list fields_parse(const char *format);
void fields_free(field_list *fields);

// Prints "NAME=VALUE NAME=VALUE", all of it printable. A value that the record lacks is "?".
void fields_print(const field_list *fields, struct bytes record, FILE *out);
