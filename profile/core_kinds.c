#include "profile/core_kinds.h"

#include <string.h>

#include "base/text.h"

static bool starts_with_kind(const char *name)
{
	static const char *const prefixes[] = { "cpu_", "armv7_", "armv8_", "armv9_", "apple_" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (text_starts_with(name, prefixes[i]))
			return true;
	}
	return false;
}

// Turns "cycles,period=9/u" into "cycles/period=9/u", and "cycles/u" into "cycles:u".
static char *without_kind(const char *terms)
{
	int length = strcspn(terms, ",/=");
	const char *rest = terms + length;

	if (!length || !*rest || *rest == '=')
		return NULL;
	if (*rest == ',')
		return mem_printf("%.*s/%s", length, terms, rest + 1);
	return mem_printf("%.*s%s%s", length, terms, rest[1] ? ":" : "", rest + 1);
}

struct core_event core_event_of(const char *name)
{
	const char *at = strrchr(name, '@'), *slash = strchr(name, '/');

	// A software event in the group of one kind.
	if (at && starts_with_kind(at + 1))
		return (struct core_event){ mem_strdup(at + 1), mem_copy(name, at - name) };
	if (slash && starts_with_kind(name))
		return (struct core_event){ mem_copy(name, slash - name), without_kind(slash + 1) };
	return (struct core_event){ 0 };
}

void core_event_deinit(struct core_event *event)
{
	free(event->kind);
	free(event->common_name);
}
