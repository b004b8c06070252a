#include "events/breakpoint.h"

#include <ctype.h>
#include <linux/hw_breakpoint.h>
#include <string.h>

#include "base/text.h"

size_t breakpoint_address_length(const char *text)
{
	size_t length = strlen(BREAKPOINT_PREFIX);

	if (!text_starts_with(text, BREAKPOINT_PREFIX) || !isdigit((unsigned char)text[length]))
		return 0;
	return length + strspn(text + length, "0123456789abcdefABCDEFx/");
}

static unsigned access_of(const char *letters, size_t count)
{
	return (memchr(letters, 'r', count) ? HW_BREAKPOINT_R : 0) |
	       (memchr(letters, 'w', count) ? HW_BREAKPOINT_W : 0) |
	       (memchr(letters, 'x', count) ? HW_BREAKPOINT_X : 0);
}

struct error *breakpoint_add(const char *entry, event_list *out, const char **modifiers)
{
	char *at;
	uint64_t address = strtoull(entry + strlen(BREAKPOINT_PREFIX), &at, 0);
	bool has_length = *at == '/';
	uint64_t length = has_length ? strtoull(at + 1, &at, 10) : HW_BREAKPOINT_LEN_4;
	size_t letters = *at == ':' ? strspn(at + 1, "rwx") : 0;
	unsigned access = letters ? access_of(at + 1, letters) : HW_BREAKPOINT_RW;

	at += letters ? 1 + letters : 0;
	if (*at && *at != ':')
		return error_usage("a breakpoint is written as mem:ADDRESS[/LENGTH][:r|w|rw|x]");
	if (!length || length > HW_BREAKPOINT_LEN_8 || length & (length - 1))
		return error_usage("a breakpoint covers 1, 2, 4 or 8 bytes");
	if (access & HW_BREAKPOINT_X && access != HW_BREAKPOINT_X)
		return error_usage("a breakpoint is for code or for data; give x alone");

	AUTO(free) char *name = mem_copy(entry, at - entry);
	struct perf_event_attr *attr = &events_add(out, name)->attr;

	attr->type = PERF_TYPE_BREAKPOINT;
	attr->bp_type = access;
	attr->bp_addr = address;
	attr->bp_len = access == HW_BREAKPOINT_X && !has_length ? sizeof(long) : length;
	*modifiers = at + (*at == ':');
	return NULL;
}
