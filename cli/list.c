// cli/list.c: `hwprof list`.
#include "base/record_printer.h"
#include "base/text.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "metrics/event_listing.h"
#include "stat/system/connect.h"

static void print_metrics(struct record_printer *printer, const struct metric_group *group)
{
	for (size_t i = 0; i < metric_group_size(group); i++) {
		const struct metric *metric = metric_group_metric(group, i);
		AUTO(free) char *key = mem_printf("metric:%s", metric->name);
		AUTO(free)
		char *text = mem_printf("%s: %s%s%s", metric->name, metric->label,
					*metric->unit ? ", " : "", metric->unit);

		record_printer_text(printer, key, i ? "" : "Metrics", text);
	}
}

static void print_group(struct record_printer *printer, const struct event_listing_group *entry,
			bool is_brief)
{
	const struct metric_file *file = &entry->group.file;
	const char *extent = !entry->is_available ? "no" : entry->obstacle ? "partly" : "yes";
	AUTO(free) char *heading = text_printable(entry->name);

	record_printer_begin_record(printer, heading);
	record_printer_text(printer, "name", is_brief ? "Metric group" : NULL, entry->name);
	record_printer_bool(printer, "available", NULL, entry->is_available);
	record_printer_text(printer, "works", "Works here", extent);
	record_printer_text(printer, "reason", is_brief ? NULL : "Because", entry->obstacle ?: "");
	record_printer_text(printer, "description", "Description", file->summary ?: "");
	record_printer_bool(printer, "system_wide", NULL,
			    metric_group_is_system_wide(&entry->group));
	record_printer_text(printer, "about", is_brief ? NULL : "Notes", file->about ?: "");
	if (!is_brief)
		print_metrics(printer, &entry->group);
	record_printer_end_record(printer);
}

static void print_event_listing(const struct event_listing *listing, bool is_brief,
				const struct output *output)
{
	struct record_printer printer;

	record_printer_begin(&printer, output);
	record_printer_begin_list(&printer, "events", true);
	vector_each (entry, &listing->entries) {
		record_printer_begin_record(&printer, NULL);
		record_printer_text(&printer, "name", "Event", entry->name);
		record_printer_text(&printer, "kind", "Kind", entry->kind);
		record_printer_text(&printer, "description", "Description", entry->description);
		record_printer_end_record(&printer);
	}
	record_printer_end_list(&printer);

	record_printer_begin_list(&printer, "groups", is_brief);
	vector_each (entry, &listing->groups)
		print_group(&printer, entry, is_brief);
	record_printer_end_list(&printer);

	record_printer_begin_list(&printer, "missing", true);
	vector_each (gap, &listing->gaps) {
		record_printer_begin_record(&printer, NULL);
		record_printer_text(&printer, "kind", NULL, gap->kind);
		record_printer_text(&printer, "reason", NULL, gap->reason);
		record_printer_end_record(&printer);
	}
	record_printer_end_list(&printer);
	record_printer_end(&printer);
}

static struct error *run(int argc, char **argv)
{
	SCOPED(options_deinit) struct options options = { 0 };
	SCOPED(event_listing_deinit) struct event_listing listing = { 0 };
	struct output output = standard_output();

	output_add_format_option(&output, &options);
	options_parse(&options, &list_command, argc, argv);
	if (options.operand_count > 1)
		return error_usage("list takes one pattern; quote a glob, as in 'sched:*'");
	const char *pattern = options.operand_count ? options.operands[0] : "";

	event_listing_take(pattern, &listing);
	system_check_groups(&listing);
	print_event_listing(&listing, !*pattern && output.format == FORMAT_TABLE, &output);
	if (output.format != FORMAT_TABLE)
		return NULL;
	fflush(output.file);
	if (!listing.entries.count && !listing.groups.count && *pattern)
		note(&all_diagnostics, NOTE_INFO, "no event here matches '%s'", pattern);
	if (!*pattern)
		note(&all_diagnostics, NOTE_INFO,
		     "`hwprof list groups` explains each metric group");
	vector_each (gap, &listing.gaps)
		note(&all_diagnostics, NOTE_INFO, "no %s events: %s", gap->kind, gap->reason);
	return NULL;
}

const struct command list_command = {
	.name = "list",
	.summary = "Show the events and metric groups that this machine has",
	.usage = "[OPTIONS] [PATTERN]",
	.examples = "  hwprof list\n"
		    "  hwprof list tlb\n"
		    "  hwprof list groups\n"
		    "  hwprof list 'sched:*'\n"
		    "  hwprof list software --format json\n",
	.run = run,
};
