#include "compare/words.h"

#include <string.h>
#include <wordexp.h>

static bool is_assignment(const char *word)
{
	size_t name =
		strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789");

	return name && word[name] == '=';
}

struct error *words_split(const char *line, word_list *out)
{
	wordexp_t expanded = { 0 };
	int code = wordexp(line, &expanded, WRDE_NOCMD);

	if (code == WRDE_BADCHAR || code == WRDE_CMDSUB)
		return error_usage(
			"'%s' needs a shell; quote its special characters, or give it as "
			"\"sh -c '...'\"",
			line);
	if (code)
		return error_usage("'%s' cannot be split into words; close its quotes", line);
	if (expanded.we_wordc && is_assignment(expanded.we_wordv[0]))
		vector_push(out, mem_strdup("env"));
	for (size_t i = 0; i < expanded.we_wordc; i++)
		vector_push(out, mem_strdup(expanded.we_wordv[i]));
	wordfree(&expanded);
	vector_push(out, NULL);
	return out->items[0] ? NULL : error_usage("a command is empty; name a program to run");
}

void words_free(word_list *words)
{
	vector_each (word, words)
		free(*word);
	vector_free(words);
}
