#include "base/folder.h"

#include <dirent.h>
#include <errno.h>

int folder_names(const char *path, name_list *out)
{
	AUTO(free) struct dirent **entries = NULL;
	int count = scandir(path, &entries, NULL, versionsort);

	if (count < 0)
		return errno;
	for (int i = 0; i < count; i++) {
		if (entries[i]->d_name[0] != '.')
			vector_push(out, mem_strdup(entries[i]->d_name));
		free(entries[i]);
	}
	return 0;
}

void names_free(name_list *names)
{
	vector_each (name, names)
		free(*name);
	vector_free(names);
}
