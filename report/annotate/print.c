#include "report/annotate/print.h"

#include <inttypes.h>

#include "base/elide.h"
#include "base/printer.h"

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

static const struct printer_column weight_columns[] = {
	{ "samples", .type = TYPE_COUNT },
	{ "period", .type = TYPE_COUNT },
	{ "share", .type = TYPE_PERCENT },
};

static const struct printer_column line_columns[] = {
	{ .key = "file" },
	{ "line", .type = TYPE_INTEGER },
	{ .key = "inlined" },
};

static const struct printer_column branch_columns[] = {
	{ "taken", .type = TYPE_COUNT },
	{ "taken_share", .type = TYPE_PERCENT },
	{ "mispredicted", .type = TYPE_COUNT },
};

static struct cell known_text(const struct annotation *annotation, uint32_t text)
{
	return text ? CELL(profile_text(annotation->profile, text)) : NO_CELL;
}

static void add_weight_cells(struct printer *printer, const struct annotation *annotation,
			     struct weight weight)
{
	printer_add_cells(printer, weight.samples, weight.period,
			  weight_percent(weight, annotation->weight));
}

// Those of line_columns, and the source text.
static void add_line_cells(struct printer *printer, const struct annotation *annotation,
			   const struct code_line *line)
{
	printer_add_cells(printer, known_text(annotation, line->key.file),
			  line->key.number ? CELL(line->key.number) : NO_CELL,
			  known_text(annotation, line->key.inlined),
			  known_text(annotation, line->text));
}

static void add_branch_cells(struct printer *printer, const struct branch_totals *totals)
{
	double runs = (double)totals->runs_ended + (double)totals->runs_passed;

	printer_add_cells(printer, totals->taken,
			  totals->runs_ended ? CELL(100 * (double)totals->runs_ended / runs)
					     : NO_CELL,
			  totals->mispredicted);
}

static void print_lines(struct printer *printer, const struct annotation *annotation)
{
	AUTO(free) struct code_line *lines = listing_rank_lines(annotation);

	printer_begin_table(printer, "lines");
	printer_add_columns(printer, weight_columns);
	printer_add_columns(printer, line_columns);
	printer_add_column(printer, .key = "source");
	for (size_t i = 0; i < annotation->lines.count; i++) {
		add_weight_cells(printer, annotation, lines[i].weight);
		add_line_cells(printer, annotation, &lines[i]);
		printer_end_row(printer);
	}
	printer_end_table(printer);
}

static void print_instructions(struct printer *printer, const struct annotation *annotation)
{
	static const struct code_line no_line;

	printer_begin_table(printer, "instructions");
	printer_add_column(printer, "sym", .csv_only = true);
	printer_add_column(printer, .key = "address");
	printer_add_columns(printer, weight_columns);
	printer_add_column(printer, .key = "instruction");
	printer_add_column(printer, .key = "target");
	printer_add_columns(printer, line_columns);
	printer_add_column(printer, "source", .csv_only = true);
	if (annotation->has_branches)
		printer_add_columns(printer, branch_columns);
	vector_each (at, &annotation->instructions) {
		AUTO(free) char *address = mem_printf("0x%" PRIx64, at->address);

		printer_add_cells(printer, known_text(annotation, annotation->label), address);
		add_weight_cells(printer, annotation, at->weight);
		printer_add_cells(printer, known_text(annotation, at->text),
				  known_text(annotation, at->callee));
		add_line_cells(printer, annotation,
			       at->line == NO_ID ? &no_line : &annotation->lines.items[at->line]);
		if (annotation->has_branches)
			add_branch_cells(printer, &at->branches);
		printer_end_row(printer);
	}
	printer_end_table(printer);
}

void annotation_print(const struct annotation *annotation, const struct listing_options *options,
		      const struct output *output)
{
	struct weight weight = annotation->weight;
	struct printer printer;

	if (output_is_for_people(output)) {
		print_text(annotation, options, output);
		return;
	}
	printer_begin(&printer, output);
	printer_text(&printer, "event", NULL,
		     profile_event_name(annotation->profile, annotation->event));
	printer_text(&printer, "dso", NULL, known_text(annotation, annotation->object_name));
	printer_text(&printer, "sym", NULL, known_text(annotation, annotation->label));
	printer_field(&printer, "samples", NULL, TYPE_COUNT, weight.samples);
	printer_field(&printer, "period", NULL, TYPE_COUNT, weight.period);
	printer_field(&printer, "overhead", NULL, TYPE_PERCENT,
		      weight_percent(weight, annotation->event_total));
	printer_field(&printer, "skid", NULL, TYPE_BOOL, annotation->has_skid);
	// CSV has room for one table.
	if (output->format == FORMAT_JSON || annotation->is_script)
		print_lines(&printer, annotation);
	if (output->format == FORMAT_JSON || !annotation->is_script)
		print_instructions(&printer, annotation);
	printer_end(&printer);
}
