// events/list_files.h: finds this CPU's files in a folder of JSON event lists.
#pragma once

#include "base/file.h"

struct list_file {
	char *path;
	const char *pmu; // The kind of core that its events are for, or NULL.
	bool is_dictionary; // It defines events that the other files refer to by name.
};

typedef VECTOR(struct list_file) list_file_list;

// The folder holds either one CPU's files, or a mapfile.csv that says where each CPU's are.
// Dictionaries come first.
MUST_USE struct error *list_files_find(const char *folder, list_file_list *out);
void list_files_free(list_file_list *files);
