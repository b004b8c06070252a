// A line of a mapfile.csv is a pattern for CPUs, a version, a path and a kind. In perf's, the path
// is a folder, and only the first line that matches is used. In Intel's it is a file, and every
// line that matches is used.
#include "events/list_files.h"

#include <regex.h>
#include <string.h>

#include "base/text.h"
#include "os/cpu_identity.h"

enum {
	MAX_MAP_SIZE = 1 << 20,
	MAX_PATTERN = 128,
};

enum map_column {
	MAP_PATTERN,
	MAP_PATH = 2,
	MAP_KIND,
	MAP_CORE_ROLE = 6,
	MAP_COLUMNS,
};

static int add_folder(const char *folder, bool is_dictionary, list_file_list *out)
{
	SCOPED(names_free) name_list names = { 0 };
	int code = folder_names(folder, &names);

	vector_each (name, &names) {
		if (text_ends_with(*name, ".json"))
			vector_push(out, (struct list_file){ mem_printf("%s/%s", folder, *name),
							     NULL, is_dictionary });
	}
	return code;
}

// A pattern may leave out the stepping. One with a count, as in a{99}, could take long to compile.
static bool matches(const char *pattern, const char *cpu)
{
	AUTO(free) char *whole = mem_printf("^(%s)(-[0-9A-F]+)?$", pattern);
	regex_t regex;

	if (strlen(pattern) > MAX_PATTERN || strchr(pattern, '{') ||
	    regcomp(&regex, whole, REG_EXTENDED | REG_NOSUB | REG_ICASE))
		return false;
	bool is_match = regexec(&regex, cpu, 0, NULL, 0) == 0;

	regfree(&regex);
	return is_match;
}

static const char *pmu_of_role(const char *role)
{
	if (strcasecmp(role, "Core") == 0)
		return "cpu_core";
	if (strcasecmp(role, "Atom") == 0)
		return "cpu_atom";
	return *role ? "cpu_lowpower" : NULL;
}

static void follow_map(const char *folder, char *map, const char *cpu, list_file_list *out)
{
	for (char *line; (line = strsep(&map, "\r\n"));) {
		const char *columns[MAP_COLUMNS];

		for (size_t i = 0; i < MAP_COLUMNS; i++)
			columns[i] = strsep(&line, ",") ?: "";
		if (!*columns[MAP_PATH] || !matches(columns[MAP_PATTERN], cpu))
			continue;
		AUTO(free) char *path = mem_printf("%s/%s", folder, columns[MAP_PATH]);

		if (!text_ends_with(path, ".json")) {
			add_folder(folder, true, out);
			add_folder(path, false, out);
			return;
		}
		if (text_ends_with(columns[MAP_KIND], "core"))
			vector_push(out, (struct list_file){ TAKE(path),
							     pmu_of_role(columns[MAP_CORE_ROLE]),
							     false });
	}
}

struct error *list_files_find(const char *folder, list_file_list *out)
{
	AUTO(free) char *map_path = mem_printf("%s/mapfile.csv", folder);
	AUTO(free) char *map = file_read_text(map_path, MAX_MAP_SIZE);
	struct cpu_identity cpu;

	if (!*map) {
		int code = add_folder(folder, false, out);

		if (code)
			return error_system(code, "cannot read %s", folder);
		return out->count
			       ? NULL
			       : error_new("%s holds neither a mapfile.csv nor JSON files", folder);
	}
	AUTO(free)
	char *name = cpu_identify(&cpu) ? cpu_identity_text(&cpu) : mem_strdup("unknown");

	follow_map(folder, map, name, out);
	if (!out->count || vector_last(out)->is_dictionary)
		return error_new(
			"%s leads to no lists for this CPU, %s; get newer ones, or name the "
			"folder that holds its files",
			map_path, name);
	return NULL;
}

void list_files_free(list_file_list *files)
{
	vector_each (file, files)
		free(file->path);
	vector_free(files);
}
