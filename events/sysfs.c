#include "events/sysfs.h"

#include <dirent.h>
#include <errno.h>

char *sysfs_path(const char *format, ...)
{
	const char *root = getenv("HWPROF_SYSROOT");
	va_list arguments;

	va_start(arguments, format);
	AUTO(free) char *rest = mem_vprintf(format, arguments);

	va_end(arguments);
	return mem_printf("%s/sys/%s", root ? root : "", rest);
}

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
