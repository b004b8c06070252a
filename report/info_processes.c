// The table of processes in `hwprof info`.
#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"
#include "report/info_parts.h"

enum {
	MAX_PROCESSES = 40, // For people; programs get them all.
	MAX_INDENTS = 12,
};

static void add_cpu_time(struct printer *printer, uint64_t ns, enum process_timing timing)
{
	AUTO(free) char *estimate = mem_printf("~%s", units_duration(ns).text);

	if (timing == TIMING_UNKNOWN)
		printer_add_cells(printer, SHOWN_AS(NO_CELL, "?"));
	else
		printer_add_cells(printer,
				  SHOWN_AS(ns, timing == TIMING_ESTIMATED ? estimate : NULL));
}

static uint64_t length_of(const struct process_tree_entry *entry)
{
	return entry->start && entry->end > entry->start ? entry->end - entry->start : 0;
}

static void add_process(struct printer *printer, const struct profile *profile,
			const struct process_tree_entry *entry, size_t run,
			enum process_timing timing)
{
	uint64_t run_start = profile->runs.items[run].row.start;
	AUTO(free) char *arguments = text_command_line(entry->row->arguments);
	const char *command = *arguments ? arguments : entry->row->name;
	int indent = 2 * MIN(entry->depth, MAX_INDENTS);
	AUTO(free) char *indented = mem_printf("%*s%s", indent, "", command);

	printer_add_cells(printer, run + 1, entry->depth);
	add_cpu_time(printer, entry->total, timing);
	add_cpu_time(printer, entry->own, timing);
	printer_add_row(printer, timing == TIMING_ESTIMATED, entry->row->pid,
			SHOWN_AS(command, indented),
			entry->start && entry->start >= run_start ? CELL(entry->start - run_start)
								  : NO_CELL,
			length_of(entry) ? CELL(length_of(entry)) : NO_CELL,
			SHOWN_AS(entry->is_critical, entry->is_critical ? "*" : ""));
}

// A step of the chain may matter although it took no CPU time.
static bool is_long_step(const struct process_tree_entry *entry, const struct run *run)
{
	return entry->is_critical && length_of(entry) > run->end.elapsed / MAX_PROCESSES;
}

static bool has_critical_child(const struct profile *profile, const struct process_tree *trees)
{
	for (size_t run = 0; run < profile->runs.count; run++) {
		vector_each (entry, &trees[run].entries) {
			if (entry->is_critical && entry->depth)
				return true;
		}
	}
	return false;
}

void info_add_processes(struct printer *printer, const struct profile *profile,
			const struct process_tree *trees)
{
	bool has_chain = has_critical_child(profile, trees);
	const struct printer_column columns[] = {
		{ "run", .type = TYPE_INTEGER },
		{ "depth", .type = TYPE_INTEGER },
		{ "total_cpu_time", "With children", .type = TYPE_DURATION },
		{ "cpu_time", "CPU time", .type = TYPE_DURATION },
		{ "estimated", .type = TYPE_BOOL },
		{ "pid", "Pid", .type = TYPE_INTEGER },
		{ "command", "Process", .type = TYPE_COMMAND, .order = ORDER_LAST },
		{ "start", "Start", .type = TYPE_DURATION, .order = ORDER_FIRST },
		{ "elapsed", "Elapsed", .type = TYPE_DURATION, .order = ORDER_FIRST },
		{ "critical", has_chain ? "Chain" : NULL, .type = TYPE_BOOL },
	};
	bool for_people = printer_is_for_people(printer), has_estimates = false;
	size_t hidden = 0, shown_runs = 0;

	vector_each (run, &profile->runs)
		shown_runs += info_shows_input(printer, run->input, profile->inputs.count);

	// The files that are shown may all be without a run.
	size_t most = for_people ? MAX(MAX_PROCESSES / MAX(shown_runs, 1), 1) : SIZE_MAX;

	printer_begin_table(printer, "processes");
	printer_add_columns(printer, columns);
	for (size_t run = 0; run < profile->runs.count; run++) {
		if (!info_shows_input(printer, profile->runs.items[run].input,
				      profile->inputs.count))
			continue;
		has_estimates |= trees[run].timing == TIMING_ESTIMATED;
		vector_each (entry, &trees[run].entries) {
			if (entry->rank < most || is_long_step(entry, &profile->runs.items[run]))
				add_process(printer, profile, entry, run, trees[run].timing);
			else
				hidden++;
		}
	}
	printer_end_table(printer);
	if (hidden)
		fprintf(printer->output->file,
			"(%s more, none of them larger; --format csv has all)\n",
			units_count(hidden).text);
	if (has_chain && for_people)
		fputs("(* marks the chain that decided when the run ended)\n",
		      printer->output->file);
	if (has_estimates && for_people)
		fputs("(~ marks an estimate: the run's CPU time, by share of the samples)\n",
		      printer->output->file);
}
