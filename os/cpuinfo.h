// os/cpuinfo.h: what /proc/cpuinfo says of the first CPU.
#pragma once

// Whatever is unknown is 0 or "".
struct cpuinfo {
	char *model; // Arm's CPUs have no name, so theirs is as in "implementer 0x41 part 0xd0c".
	char *vendor;
	long family, stepping, mhz;
};

struct cpuinfo cpuinfo_load(void);
void cpuinfo_deinit(struct cpuinfo *info);
