#include "base/markdown.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"

char *markdown_code(const char *text)
{
	AUTO(free) char *printable = text_printable(text);
	size_t longest = 0;

	// The backticks around a span must outnumber those inside it.
	for (const char *at = printable; (at = strchr(at, '`')); at += strspn(at, "`"))
		longest = MAX(longest, strspn(at, "`"));
	AUTO(free) char *fence = memset(mem_zalloc(longest + 2), '`', longest + 1);
	const char *space = longest ? " " : "";

	return *printable ? mem_printf("%s%s%s%s%s", fence, space, printable, space, fence)
			  : TAKE(printable);
}

char *markdown_code_cell(const char *text)
{
	AUTO(free) char *code = markdown_code(text);
	char *cell = mem_zalloc(2 * strlen(code) + 1), *end = cell;

	for (const char *at = code; *at; at++) {
		if (*at == '|')
			*end++ = '\\';
		*end++ = *at;
	}
	return cell;
}
