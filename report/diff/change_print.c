#include "report/diff/change_print.h"

#include <math.h>
#include <string.h>

#include "base/units.h"
#include "report/diff/gate.h"

char *cost_text(const char *unit, double cost, bool with_sign)
{
	const char *sign = !with_sign ? "" : cost < 0 ? "-" : "+";

	if (fabs(cost) < 0.5)
		return mem_strdup("0");
	return mem_printf("%s%s", sign, units_in(unit, fabs(cost)).text);
}

char *change_percent_text(const struct change *change, bool with_sign)
{
	double percent = 100 * change->change / change->before;
	double margin = 100 * change_margin(change) / change->before;
	int digits = margin < 0.095 ? 2 : 1;

	if (percent - margin >= -100)
		return with_sign ? mem_printf("%+.*f%% ±%.*f%%", digits, percent, digits, margin)
				 : mem_printf("%.*f%% ±%.*f%%", digits, fabs(percent), digits,
					      margin);
	return with_sign ? mem_printf("-100%% to %+.*f%%", digits, percent + margin)
			 : mem_printf("%.*f%% to 100%%", digits, -(percent + margin));
}

void change_texts_free(struct change_texts *texts)
{
	free(texts->before);
	free(texts->after);
	free(texts->change);
	free(texts->percent);
	free(texts->margin);
}

void changes_begin(struct printer *printer, const struct run_sets *run_sets, const char *event,
		   const char *unit, const struct change *total, const char *verdict)
{
	printer_text(printer, "event", NULL, event);
	printer_text(printer, "unit", NULL, unit);
	printer_begin_list(printer, "runs");
	for (enum side side = BEFORE; side < SIDES; side++)
		printer_field(printer, NULL, NULL, TYPE_COUNT, run_sets->run_count[side]);
	printer_end_list(printer);

	printer_begin_record(printer, "total", NULL);
	printer_field(printer, "before", NULL, TYPE_REAL, total->before);
	printer_field(printer, "after", NULL, TYPE_REAL, total->after);
	printer_field(printer, "change", NULL, TYPE_REAL, total->change);
	printer_field(printer, "low", NULL, TYPE_REAL, total->low);
	printer_field(printer, "high", NULL, TYPE_REAL, total->high);
	printer_text(printer, "verdict", NULL, verdict);
	printer_end_record(printer);
	printer_field(printer, "paired", NULL, TYPE_BOOL, run_sets->is_paired);
}

void changes_end(struct printer *printer, const struct gate *gate)
{
	if (gate)
		printer_text(printer, "gate", NULL, gate_result_name(gate->result));
	if (gate && printer->output->format == FORMAT_MARKDOWN) {
		AUTO(free) char *sentence = gate_sentence(gate, true);

		fprintf(printer->output->file, "\n**Gate** %s.\n", sentence);
	}
	printer_end(printer);
}

void changes_add_columns(struct printer *printer, bool with_percent)
{
	const struct printer_column columns[] = {
		{ "before", "Before", .type = TYPE_REAL },
		{ "after", "After", .type = TYPE_REAL },
		{ "change", "Change", .type = TYPE_REAL },
		{ "low", .type = TYPE_REAL },
		{ "high", .type = TYPE_REAL },
		{ NULL, with_percent ? "%" : NULL, .type = TYPE_WORD },
		{ NULL, "Interval", .type = TYPE_WORD },
		{ "verdict", "Verdict", .type = TYPE_WORD },
	};

	printer_add_columns(printer, columns);
}

void changes_add_cells(struct printer *printer, const struct change *change,
		       const struct change_texts *texts, const char *verdict)
{
	printer_style_row(printer, change->verdict == VERDICT_NOISE ? printer->output->faint : "");
	printer_add_row(printer, SHOWN_AS(change->before, texts->before),
			SHOWN_AS(change->after, texts->after),
			SHOWN_AS(change->change, texts->change), change->low, change->high,
			texts->percent, texts->margin, verdict);
}
