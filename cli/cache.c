// cli/cache.c: `hwprof cache`.
#include <time.h>

#include "base/clock.h"
#include "base/csv.h"
#include "base/json.h"
#include "base/table.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/output.h"
#include "symbolize/cache/folder.h"

struct listing {
	const struct cache_folder *folder;
	cache_entry_list entries;
	uint64_t size;
};

static struct quantity last_use(const struct cache_entry *entry)
{
	time_t seconds = entry->last_used / NS_PER_SECOND;
	struct quantity date = { "" };
	struct tm parts;

	if (gmtime_r(&seconds, &parts))
		strftime(date.text, sizeof(date.text), "%FT%TZ", &parts);
	return date;
}

static void print_text(const struct listing *listing, const struct output *output)
{
	SCOPED(table_deinit) struct table table = { 0 };
	AUTO(free) char *folder = text_printable(listing->folder->path);
	size_t count = listing->entries.count;

	fprintf(output->file, "%s: %zu %s, %s of %s\n", folder, count,
		count == 1 ? "binary" : "binaries", units_size(listing->size).text,
		units_size(listing->folder->limit).text);
	if (!count)
		return;
	table_add_column(&table, "Size", COLUMN_NUMBER);
	table_add_column(&table, "Last Used", COLUMN_NUMBER);
	table_add_column(&table, "Binary", COLUMN_TEXT);
	vector_each (entry, &listing->entries) {
		AUTO(free) char *origin = cache_folder_origin(listing->folder, entry);

		table_add_cell(&table, units_size(entry->size).text);
		table_add_cell(&table, last_use(entry).text);
		table_add_cell(&table, origin);
	}
	putc('\n', output->file);
	table_print(&table, output);
}

static void print_csv(const struct listing *listing, const struct output *output)
{
	static const char *const titles[] = { "path", "size", "last_used", "hash" };
	struct csv csv = { .out = output->file };

	for (size_t i = 0; i < ARRAY_SIZE(titles); i++)
		csv_text(&csv, titles[i]);
	csv_end_record(&csv);
	vector_each (entry, &listing->entries) {
		AUTO(free) char *origin = cache_folder_origin(listing->folder, entry);

		csv_text(&csv, origin);
		csv_count(&csv, entry->size);
		csv_text(&csv, last_use(entry).text);
		csv_text(&csv, entry->name);
		csv_end_record(&csv);
	}
}

static void print_json(const struct listing *listing, const struct output *output)
{
	struct json json = { .out = output->file };

	json_begin_object(&json, NULL);
	json_text(&json, "folder", listing->folder->path);
	json_count(&json, "size", listing->size);
	json_count(&json, "limit", listing->folder->limit);
	json_begin_array(&json, "binaries");
	vector_each (entry, &listing->entries) {
		AUTO(free) char *origin = cache_folder_origin(listing->folder, entry);

		json_begin_object(&json, NULL);
		json_text(&json, "path", origin);
		json_count(&json, "size", entry->size);
		json_text(&json, "last_used", last_use(entry).text);
		json_text(&json, "hash", entry->name);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
}

static void print_listing(const struct cache_folder *folder, const struct output *output)
{
	struct listing listing = { .folder = folder };

	cache_folder_list(folder, &listing.entries);
	vector_each (entry, &listing.entries)
		listing.size += entry->size;
	if (output->format == FORMAT_JSON)
		print_json(&listing, output);
	else if (output->format == FORMAT_CSV)
		print_csv(&listing, output);
	else
		print_text(&listing, output);
	vector_free(&listing.entries);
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
