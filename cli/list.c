// cli/list.c: `hwprof list`.
#include "base/sheet.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "events/inventory.h"

static void print_inventory(const struct inventory *inventory, const struct output *output)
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

	sheet_begin_list(&sheet, "groups", true);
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

static struct error *list(int argc, char **argv)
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
	print_inventory(&inventory, &output);
	if (output.format != FORMAT_TABLE)
		return NULL;
	fflush(output.file);
	if (!inventory.entries.count && *pattern)
		note(&all_notes, NOTE_INFO, "no event here matches '%s'", pattern);
	vector_each (gap, &inventory.gaps)
		note(&all_notes, NOTE_INFO, "no %s events: %s", gap->kind, gap->reason);
	return NULL;
}

static int run(int argc, char **argv)
{
	return exit_status_of(list(argc, argv));
}

const struct command list_command = {
	.name = "list",
	.summary = "Show the events that this machine has",
	.usage = "[OPTIONS] [PATTERN]",
	.examples = "  hwprof list\n"
		    "  hwprof list tlb\n"
		    "  hwprof list 'sched:*'\n"
		    "  hwprof list software --format json\n",
	.run = run,
};
