// events/sysfs.h: paths under /sys. $HWPROF_SYSROOT goes before each, so that a tree of plain
// files can stand for another machine.
#pragma once

#include "base/folder.h"

PRINTF_LIKE(1) char *sysfs_path(const char *format, ...); // Takes what follows "/sys/".
