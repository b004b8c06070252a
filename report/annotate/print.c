#include "report/annotate/print.h"

#include <inttypes.h>

#include "base/csv.h"
#include "base/elide.h"
#include "base/json.h"

static void print_text(const struct annotation *annotation, const struct listing_options *options,
		       const struct output *output)
{
	const char *styles[] = { "", [STYLE_BOLD] = output->bold, [STYLE_FAINT] = output->faint };
	SCOPED(page_free) text_page page = { 0 };

	listing_write(annotation, options, &page);
	vector_each (line, &page) {
		AUTO(free) char *text = text_columns(line->text, 0, output->width);

		fprintf(output->file, "%s%s%s\n", styles[line->style], text, output->plain);
	}
}

static struct code_line line_of(const struct annotation *annotation, const struct instruction *at)
{
	return at->line == NO_ID ? (struct code_line){ 0 } : annotation->lines.items[at->line];
}

static void print_csv_row(struct csv *csv, const struct annotation *annotation,
			  const struct instruction *instruction)
{
	const struct profile *profile = annotation->profile;
	struct code_line line = line_of(annotation, instruction);
	AUTO(free) char *address = mem_printf("0x%" PRIx64, instruction->address);

	csv_text(csv, profile_text(profile, annotation->label));
	csv_text(csv, address);
	csv_count(csv, instruction->weight.samples);
	csv_count(csv, instruction->weight.period);
	csv_real(csv, weight_percent(instruction->weight, annotation->weight));
	csv_text(csv, profile_text(profile, instruction->text));
	csv_text(csv, profile_text(profile, instruction->callee));
	csv_text(csv, profile_text(profile, line.key.file));
	if (line.key.number)
		csv_count(csv, line.key.number);
	else
		csv_text(csv, "");
	csv_text(csv, profile_text(profile, line.key.inlined));
	csv_text(csv, profile_text(profile, line.text));
	csv_end_record(csv);
}

static void print_csv(const struct annotation *annotation, FILE *out)
{
	static const char *const titles[] = { "sym",   "address",     "samples", "period",
					      "share", "instruction", "target",	 "file",
					      "line",  "inlined",     "source" };
	struct csv csv = { .out = out };

	for (size_t i = 0; i < ARRAY_SIZE(titles); i++)
		csv_text(&csv, titles[i]);
	csv_end_record(&csv);
	vector_each (instruction, &annotation->instructions)
		print_csv_row(&csv, annotation, instruction);
}

static void put_known(struct json *json, const struct annotation *annotation, const char *key,
		      uint32_t text)
{
	if (text)
		json_text(json, key, profile_text(annotation->profile, text));
}

static void put_weight(struct json *json, struct weight weight, const char *share,
		       struct weight whole)
{
	json_count(json, "samples", weight.samples);
	json_count(json, "period", weight.period);
	json_real(json, share, weight_percent(weight, whole));
}

static void put_place(struct json *json, const struct annotation *annotation, struct code_line line)
{
	put_known(json, annotation, "file", line.key.file);
	if (line.key.number)
		json_count(json, "line", line.key.number);
	put_known(json, annotation, "inlined", line.key.inlined);
}

static void put_lines(struct json *json, const struct annotation *annotation)
{
	AUTO(free) struct code_line *lines = listing_rank_lines(annotation);

	json_begin_array(json, "lines");
	for (size_t i = 0; i < annotation->lines.count; i++) {
		json_begin_object(json, NULL);
		put_weight(json, lines[i].weight, "share", annotation->weight);
		put_place(json, annotation, lines[i]);
		put_known(json, annotation, "source", lines[i].text);
		json_end_object(json);
	}
	json_end_array(json);
}

static void put_instructions(struct json *json, const struct annotation *annotation)
{
	json_begin_array(json, "instructions");
	vector_each (instruction, &annotation->instructions) {
		AUTO(free) char *address = mem_printf("0x%" PRIx64, instruction->address);

		json_begin_object(json, NULL);
		json_text(json, "address", address);
		put_weight(json, instruction->weight, "share", annotation->weight);
		put_known(json, annotation, "instruction", instruction->text);
		put_known(json, annotation, "target", instruction->callee);
		put_place(json, annotation, line_of(annotation, instruction));
		json_end_object(json);
	}
	json_end_array(json);
}

static void print_json(const struct annotation *annotation, FILE *out)
{
	struct json json = { .out = out };

	json_begin_object(&json, NULL);
	json_text(&json, "event", profile_event_name(annotation->profile, annotation->event));
	put_known(&json, annotation, "dso", annotation->object_name);
	put_known(&json, annotation, "sym", annotation->label);
	put_weight(&json, annotation->weight, "overhead", annotation->event_total);
	json_bool(&json, "skid", annotation->has_skid);
	put_lines(&json, annotation);
	put_instructions(&json, annotation);
	json_end_object(&json);
}

void annotation_print(const struct annotation *annotation, const struct listing_options *options,
		      const struct output *output)
{
	if (output->format == FORMAT_JSON)
		print_json(annotation, output->file);
	else if (output->format == FORMAT_CSV)
		print_csv(annotation, output->file);
	else
		print_text(annotation, options, output);
}
