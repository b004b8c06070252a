// machine/cpuinfo.h: what /proc/cpuinfo says of the first CPU. hwloc 2.9 skips it on aarch64.
#pragma once

// Whatever is unknown is 0 or "".
struct cpuinfo {
	char *model, *vendor;
	long family, mhz;
};

struct cpuinfo cpuinfo_load(void);
void cpuinfo_deinit(struct cpuinfo *info);
