// cli/cache.c: `hwprof cache`.
#include <time.h>

#include "base/clock.h"
#include "base/printer.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/output.h"
#include "symbolize/cache/folder.h"

static struct quantity last_use(const struct cache_entry *entry)
{
	time_t seconds = entry->last_used / NS_PER_SECOND;
	struct quantity date = { "" };
	struct tm parts;

	if (gmtime_r(&seconds, &parts))
		strftime(date.text, sizeof(date.text), "%FT%TZ", &parts);
	return date;
}

static void print_entries(struct printer *printer, const struct cache_folder *folder,
			  const cache_entry_list *entries)
{
	static const struct printer_column columns[] = {
		{ "path", "Binary", .order = ORDER_LAST },
		{ "size", "Size", .type = TYPE_BYTES },
		{ "last_used", "Last Used", .type = TYPE_WORD },
		{ .key = "hash" },
	};

	printer_begin_table(printer, "binaries");
	printer_add_columns(printer, columns);
	vector_each (entry, entries) {
		AUTO(free) char *path = cache_folder_origin(folder, entry);

		printer_add_row(printer, path, entry->size, last_use(entry).text, entry->name);
	}
	printer_end_table(printer);
}

static void print_listing(const struct cache_folder *folder, const struct output *output)
{
	SCOPED(vector_free) cache_entry_list entries = { 0 };
	struct printer printer;
	uint64_t size = 0;

	cache_folder_list(folder, &entries);
	vector_each (entry, &entries)
		size += entry->size;
	if (output_is_for_people(output)) {
		AUTO(free) char *path = text_printable(folder->path);

		fprintf(output->file, "%s: %zu %s, %s of %s\n", path, entries.count,
			entries.count == 1 ? "binary" : "binaries", units_size(size).text,
			units_size(folder->limit).text);
		if (!entries.count)
			return;
		putc('\n', output->file);
	}
	printer_begin(&printer, output);
	printer_text(&printer, "folder", NULL, folder->path);
	printer_field(&printer, "size", NULL, TYPE_BYTES, size);
	printer_field(&printer, "limit", NULL, TYPE_BYTES, folder->limit);
	print_entries(&printer, folder, &entries);
	printer_end(&printer);
}

static struct error *run(int argc, char **argv)
{
	SCOPED(options_deinit) struct options options = { 0 };
	struct output output = standard_output();
	bool should_clear = false;
	const struct option_spec specs[] = {
		{ "clear", 0, NULL, "Remove every binary first", option_set, &should_clear },
	};

	options_add(&options, specs);
	output_add_format_option(&output, &options);
	options_parse(&options, &cache_command, argc, argv);
	if (options.operand_count)
		return error_usage(
			"cache takes no argument such as '%s'; to empty it, give --clear",
			options.operands[0]);

	SCOPED(cache_folder_close) struct cache_folder folder;

	TRY(cache_folder_open(&folder, false));
	if (should_clear && cache_folder_trim(&folder, 0))
		return error_new("cannot empty %s; wait for running recordings, and check that it "
				 "can be written",
				 folder.path);
	print_listing(&folder, &output);
	return NULL;
}

const struct command cache_command = {
	.name = "cache",
	.summary = "Show or clear the copies of recorded binaries",
	.usage = "[OPTIONS]",
	.examples = "  hwprof cache\n"
		    "  hwprof cache --clear\n"
		    "  HWPROF_CACHE_SIZE=500M hwprof record ./app\n",
	.run = run,
};
