// machine/dmi.h: the clock and the memory modules, from the firmware's SMBIOS tables.
#pragma once

#include "base/bytes.h"
#include "base/error.h"

// Whatever the firmware does not know is 0 or "".
struct dmi_dimm {
	char *slot, *maker, *part;
	const char *type;
	uint64_t size;
	uint32_t rated_speed, speed; // MT/s
};

struct dmi {
	unsigned boot_mhz; // Of the first socket in use.
	unsigned empty_slots;
	VECTOR(struct dmi_dimm) dimms;
};

// `out` must be all zeros. After a failure, it holds what came before the damage.
MUST_USE struct error *dmi_parse(struct bytes table, struct dmi *out);
MUST_USE struct error *dmi_load(struct dmi *out);
void dmi_deinit(struct dmi *dmi);
