// cli/list.c: `hwprof list`.
#include "base/printer.h"
#include "base/text.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "metrics/event_listing.h"
#include "stat/system/connect.h"

static void print_metrics(struct printer *printer, const struct metric_group *group)
{
	for (size_t i = 0; i < metric_group_size(group); i++) {
		const struct metric *metric = metric_group_metric(group, i);
		AUTO(free) char *key = mem_printf("metric:%s", metric->name);
		AUTO(free)
		char *text = mem_printf("%s: %s%s%s", metric->name, metric->label,
					*metric->unit ? ", " : "", metric->unit);

		printer_text(printer, key, i ? "" : "Metrics", text);
	}
}

static void print_events(struct printer *printer, const struct event_listing *listing)
{
	static const struct printer_column columns[] = {
		{ "name", "Event", .type = TYPE_TEXT },
		{ "kind", "Kind", .type = TYPE_TEXT },
		{ "description", "Description", .type = TYPE_TEXT },
	};

	printer_begin_table(printer, "events");
	printer_add_columns(printer, columns);
	vector_each (entry, &listing->entries)
		printer_add_row(printer, entry->name, entry->kind, entry->description);
	printer_end_table(printer);
}

static const char *works_here(const struct event_listing_group *entry)
{
	return !entry->is_available ? "no" : entry->obstacle ? "partly" : "yes";
}

static void print_groups_briefly(struct printer *printer, const struct event_listing *listing)
{
	printer_begin_table(printer, NULL);
	printer_add_column(printer, .title = "Metric group");
	printer_add_column(printer, .title = "Works here");
	printer_add_column(printer, .title = "Description");
	vector_each (entry, &listing->groups)
		printer_add_row(printer, entry->name, works_here(entry), entry->group.file.summary);
	printer_end_table(printer);
}

static void print_groups(struct printer *printer, const struct event_listing *listing)
{
	printer_begin_list(printer, "groups");
	vector_each (entry, &listing->groups) {
		const struct metric_group *group = &entry->group;
		AUTO(free) char *heading = text_printable(entry->name);

		printer_begin_record(printer, NULL, heading);
		printer_text(printer, "name", NULL, entry->name);
		printer_field(printer, "available", NULL, TYPE_BOOL, entry->is_available);
		printer_text(printer, "works", "Works here", works_here(entry));
		printer_text(printer, "reason", "Because", entry->obstacle ?: "");
		printer_text(printer, "description", "Description", group->file.summary ?: "");
		printer_field(printer, "system_wide", NULL, TYPE_BOOL,
			      metric_group_is_system_wide(group));
		printer_text(printer, "about", "Notes", group->file.about ?: "");
		print_metrics(printer, group);
		printer_end_record(printer);
	}
	printer_end_list(printer);
}

static void print_event_listing(const struct event_listing *listing, bool is_brief,
				const struct output *output)
{
	struct printer printer;

	printer_begin_sections(&printer, output);
	print_events(&printer, listing);
	if (is_brief)
		print_groups_briefly(&printer, listing);
	else
		print_groups(&printer, listing);
	printer_begin_table(&printer, "missing");
	printer_add_column(&printer, .key = "kind");
	printer_add_column(&printer, .key = "reason");
	vector_each (gap, &listing->gaps)
		printer_add_row(&printer, gap->kind, gap->reason);
	printer_end_table(&printer);
	printer_end(&printer);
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
	print_event_listing(&listing, !*pattern && output_is_for_people(&output), &output);
	if (!output_is_for_people(&output))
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
