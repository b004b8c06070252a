// events/vendor.h: the names in CPU vendors' manuals, through libpfm4. It is loaded only when
// needed, since relocating its tables would slow every start. Open one at a time.
#pragma once

#include "events/event.h"

struct vendor;

struct vendor_event {
	char *name; // EVENT or EVENT.MASK
	const char *description; // Lasts until vendor_close.
};

typedef VECTOR(struct vendor_event) vendor_event_list;

MUST_USE struct error *vendor_open(struct vendor **out);
void vendor_close(struct vendor *vendor);
DEFINE_AUTO(struct vendor *, vendor_close);

// Whether the name starts with one of libpfm4's events, whatever follows that.
bool vendor_knows(const struct vendor *vendor, const char *name);
bool vendor_has_mask(const struct vendor *vendor, const char *name, const char *mask);
// Sets the type and the config words. The code of the error is ENOENT for an unknown mask.
MUST_USE struct error *vendor_encode(const struct vendor *vendor, const char *name,
				     struct perf_event_attr *attr);

void vendor_events(const struct vendor *vendor, vendor_event_list *out); // Of this CPU's cores.
void vendor_events_free(vendor_event_list *events);
