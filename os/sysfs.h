// os/sysfs.h: paths at which the kernel describes the machine. $HWPROF_SYSROOT goes before
// each, so that a tree of plain files can stand for another machine.
#pragma once

#include "base/file.h"

PRINTF_LIKE(1) char *sysroot_path(const char *format, ...); // Takes a whole path.
PRINTF_LIKE(1) char *sysfs_path(const char *format, ...); // Takes what follows "/sys/".
