// cli/list.c: `hwprof list`.
#include "base/sheet.h"
#include "base/text.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "metrics/inventory.h"
#include "stat/system/connect.h"

static void print_metrics(struct sheet *sheet, const struct metric_group *group)
{
	for (size_t i = 0; i < metric_group_size(group); i++) {
		const struct metric *metric = metric_group_metric(group, i);
		AUTO(free) char *key = mem_printf("metric:%s", metric->name);
		AUTO(free)
		char *text = mem_printf("%s: %s%s%s", metric->name, metric->label,
					*metric->unit ? ", " : "", metric->unit);

		sheet_text(sheet, key, i ? "" : "Metrics", text);
	}
}

static void print_group(struct sheet *sheet, const struct inventory_group *entry, bool is_brief)
{
	const struct metric_file *file = &entry->group.file;
	const char *extent = !entry->is_available ? "no" : entry->obstacle ? "partly" : "yes";
	AUTO(free) char *heading = text_printable(entry->name);

	sheet_begin_record(sheet, heading);
	sheet_text(sheet, "name", is_brief ? "Metric group" : NULL, entry->name);
	sheet_bool(sheet, "available", NULL, entry->is_available);
	sheet_text(sheet, "works", "Works here", extent);
	sheet_text(sheet, "reason", is_brief ? NULL : "Because", entry->obstacle ?: "");
	sheet_text(sheet, "description", "Description", file->summary ?: "");
	sheet_bool(sheet, "system_wide", NULL, metric_group_is_system_wide(&entry->group));
	sheet_text(sheet, "about", is_brief ? NULL : "Notes", file->about ?: "");
	if (!is_brief)
		print_metrics(sheet, &entry->group);
	sheet_end_record(sheet);
}

static void print_inventory(const struct inventory *inventory, bool is_brief,
			    const struct output *output)
{
	struct sheet sheet;

	sheet_begin(&sheet, output);
	sheet_begin_list(&sheet, "events", true);
	vector_each (entry, &inventory->entries) {
		sheet_begin_record(&sheet, NULL);
		sheet_text(&sheet, "name", "Event", entry->name);
		sheet_text(&sheet, "kind", "Kind", entry->kind);
		sheet_text(&sheet, "description", "Description", entry->description);
		sheet_end_record(&sheet);
	}
	sheet_end_list(&sheet);

	sheet_begin_list(&sheet, "groups", is_brief);
	vector_each (entry, &inventory->groups)
		print_group(&sheet, entry, is_brief);
	sheet_end_list(&sheet);

	sheet_begin_list(&sheet, "missing", true);
	vector_each (gap, &inventory->gaps) {
		sheet_begin_record(&sheet, NULL);
		sheet_text(&sheet, "kind", NULL, gap->kind);
		sheet_text(&sheet, "reason", NULL, gap->reason);
		sheet_end_record(&sheet);
	}
	sheet_end_list(&sheet);
	sheet_end(&sheet);
}

static struct error *run(int argc, char **argv)
{
	SCOPED(options_deinit) struct options options = { 0 };
	SCOPED(inventory_deinit) struct inventory inventory = { 0 };
	struct output output = standard_output();

	output_add_format_option(&output, &options);
	options_parse(&options, &list_command, argc, argv);
	if (options.operand_count > 1)
		return error_usage("list takes one pattern; quote a glob, as in 'sched:*'");
	const char *pattern = options.operand_count ? options.operands[0] : "";

	inventory_take(pattern, &inventory);
	system_judge_groups(&inventory);
	print_inventory(&inventory, !*pattern && output.format == FORMAT_TABLE, &output);
	if (output.format != FORMAT_TABLE)
		return NULL;
	fflush(output.file);
	if (!inventory.entries.count && !inventory.groups.count && *pattern)
		note(&all_notes, NOTE_INFO, "no event here matches '%s'", pattern);
	if (!*pattern)
		note(&all_notes, NOTE_INFO, "`hwprof list groups` explains each metric group");
	vector_each (gap, &inventory.gaps)
		note(&all_notes, NOTE_INFO, "no %s events: %s", gap->kind, gap->reason);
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
