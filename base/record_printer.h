// base/record_printer.h: lists of records with named fields, described once and written in any
// format.
//
// A field has a `key` for programs and a `label` for people; a NULL label hides it from people.
// CSV has a line for each field: list, record number, key, value.
#pragma once

#include "base/csv.h"
#include "base/json.h"
#include "base/output.h"
#include "base/table.h"

struct record_printer {
	const struct output *output;
	struct json json;
	struct csv csv;
	struct table table;
	const char *list;
	size_t records; // In this list.
	bool in_columns, has_printed;
};

void record_printer_begin(struct record_printer *printer, const struct output *output);
void record_printer_end(struct record_printer *printer);

// For people, a list `in_columns` is a table, so each of its records must have the same labels.
void record_printer_begin_list(struct record_printer *printer, const char *key, bool in_columns);
void record_printer_end_list(struct record_printer *printer);
void record_printer_begin_record(struct record_printer *printer,
				 const char *heading); // No heading in columns.
void record_printer_end_record(struct record_printer *printer);
// A record that is in no list.
void record_printer_begin_section(struct record_printer *printer, const char *key,
				  const char *heading);

void record_printer_text(struct record_printer *printer, const char *key, const char *label,
			 const char *text);
void record_printer_bool(struct record_printer *printer, const char *key, const char *label,
			 bool value);
// People see `shown` in place of the number.
void record_printer_number(struct record_printer *printer, const char *key, const char *label,
			   uint64_t number, const char *shown);
void record_printer_real(struct record_printer *printer, const char *key, const char *label,
			 double number); // Or NAN.
