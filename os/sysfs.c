#include "os/sysfs.h"

char *sysroot_path(const char *format, ...)
{
	const char *root = getenv("HWPROF_SYSROOT");
	AUTO(free) char *path = FORMATTED(format);

	return mem_printf("%s%s", root ? root : "", path);
}

char *sysfs_path(const char *format, ...)
{
	AUTO(free) char *rest = FORMATTED(format);

	return sysroot_path("/sys/%s", rest);
}
