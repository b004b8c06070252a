#include "symbolize/folded_name.h"

#include <string.h>

#include "base/strings.h"

enum {
	MAX_SHOWN = 3
};

bool name_is_folded(const char *name)
{
	return strstr(name, FOLDED_SEPARATOR);
}

char *folded_name_next(const char **list)
{
	const char *name = *list;
	const char *end = name ? strstr(name, FOLDED_SEPARATOR) : NULL;

	*list = end ? end + strlen(FOLDED_SEPARATOR) : NULL;
	return name ? mem_copy(name, end ? (size_t)(end - name) : strlen(name)) : NULL;
}

void folded_name_append(byte_buffer *list, const char *name)
{
	if (list->count) {
		list->count--;
		buffer_append(list, FOLDED_SEPARATOR, strlen(FOLDED_SEPARATOR));
	}
	buffer_append(list, name, strlen(name) + 1);
}

char *folded_name_shorten(const char *list)
{
	SCOPED(strings_free) struct strings names = { 0 };
	byte_buffer shown = { 0 };
	uint32_t count = 0;

	// Each new name gets the next id, from 1.
	for (char *name; (name = folded_name_next(&list)); free(name))
		count += strings_add(&names, name) > count;
	for (uint32_t id = 1; id <= (count > MAX_SHOWN ? MAX_SHOWN - 1 : count); id++)
		folded_name_append(&shown, strings_text(&names, id));
	if (count > MAX_SHOWN) {
		AUTO(free) char *rest = mem_printf("%u more", count - (MAX_SHOWN - 1));

		folded_name_append(&shown, rest);
	}
	return count ? (char *)shown.items : mem_strdup("");
}
