// base/sheet.h: lists of records with named fields, described once and written in any format.
//
// A field has a `key` for programs and a `label` for people; a NULL label hides it from people.
// CSV has a line for each field: list, record number, key, value.
#pragma once

#include "base/csv.h"
#include "base/json.h"
#include "base/output.h"
#include "base/table.h"

struct sheet {
	const struct output *output;
	struct json json;
	struct csv csv;
	struct table table;
	const char *list;
	size_t records; // In this list.
	bool in_columns, has_printed;
};

void sheet_begin(struct sheet *sheet, const struct output *output);
void sheet_end(struct sheet *sheet);

// For people, a list `in_columns` is a table, so each of its records must have the same labels.
void sheet_begin_list(struct sheet *sheet, const char *key, bool in_columns);
void sheet_end_list(struct sheet *sheet);
void sheet_begin_record(struct sheet *sheet, const char *heading); // No heading in columns.
void sheet_end_record(struct sheet *sheet);
// A record that is in no list.
void sheet_begin_section(struct sheet *sheet, const char *key, const char *heading);

void sheet_text(struct sheet *sheet, const char *key, const char *label, const char *text);
void sheet_bool(struct sheet *sheet, const char *key, const char *label, bool value);
// People see `shown` in place of the number.
void sheet_number(struct sheet *sheet, const char *key, const char *label, uint64_t number,
		  const char *shown);
void sheet_real(struct sheet *sheet, const char *key, const char *label, double number); // Or NAN.
