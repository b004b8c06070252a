#include "base/memory.h"

#include <stdio.h>
#include <string.h>

static void *checked(void *memory)
{
	if (!memory)
		abort();
	return memory;
}

void *mem_zalloc(size_t size)
{
	return mem_array(1, size);
}

void *mem_array(size_t count, size_t item_size)
{
	return checked(calloc(count ? count : 1, item_size ? item_size : 1));
}

void *mem_resize(void *items, size_t count, size_t item_size)
{
	return checked(reallocarray(items, count ? count : 1, item_size));
}

void *mem_copy(const void *data, size_t size)
{
	char *copy = checked(malloc(size + 1));

	if (size)
		memcpy(copy, data, size);
	copy[size] = '\0';
	return copy;
}

char *mem_strdup(const char *text)
{
	return checked(strdup(text));
}

char *mem_vprintf(const char *format, va_list arguments)
{
	char *text;

	return checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *mem_printf(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = mem_vprintf(format, arguments);
	va_end(arguments);
	return text;
}
