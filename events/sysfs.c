#include "events/sysfs.h"

char *sysfs_path(const char *format, ...)
{
	const char *root = getenv("HWPROF_SYSROOT");
	AUTO(free) char *rest = FORMATTED(format);

	return mem_printf("%s/sys/%s", root ? root : "", rest);
}
