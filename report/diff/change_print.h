// report/diff/change_print.h: the output that a diff of samples and a diff of counts share.
#pragma once

#include "base/csv.h"
#include "base/json.h"
#include "base/table.h"
#include "report/diff/run_sets.h"

typedef VECTOR(enum verdict) verdict_list;

// Each writes the figures and the verdict. The CSV ones end the record.
void change_write_json(struct json *json, const struct change *change, const char *verdict);
void change_write_csv(struct csv *csv, const struct change *change, const char *verdict);
void change_write_csv_titles(struct csv *csv);

// What comes before the total and the rows.
void changes_write_json_subject(struct json *json, const struct run_sets *run_sets,
				const char *event, const char *unit);
// There is a verdict for each row. Noise is faint.
void changes_print_table(struct table *table, const verdict_list *verdicts,
			 const struct output *output);
