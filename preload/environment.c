#include "preload/environment.h"

#include <elf.h>
#include <string.h>

enum {
	CONNECTION_DIGITS = 2 * sizeof(struct connection)
};

static char **find_entry(char *const *variables, const char *name)
{
	size_t length = strlen(name);
	char *const *found = NULL;

	for (; variables && *variables; variables++) {
		if (strncmp(*variables, name, length) == 0 && (*variables)[length] == '=')
			found = variables;
	}
	return (char **)found;
}

char *environment_find(char *const *variables, const char *name)
{
	char **entry = find_entry(variables, name);

	return entry ? *entry + strlen(name) + 1 : NULL;
}

size_t environment_count(char *const *variables)
{
	size_t count = 0;

	while (variables && variables[count])
		count++;
	return count;
}

// The libraries that are to be loaded besides ours.
static const char *other_libraries(const struct addition *addition)
{
	const char *own = environment_find(addition->variables, PRELOAD_VARIABLE);

	return own && *own ? own : addition->first_library;
}

// AddressSanitizer refuses to run after another library.
static bool goes_first(const struct connection *connection, const char *libraries)
{
	return connection->wraps_allocator && !strstr(libraries, "libasan.") &&
	       !strstr(libraries, "libclang_rt.asan");
}

size_t environment_size(const struct addition *addition)
{
	return (environment_count(addition->variables) + ADDED_VARIABLES + 1) * sizeof(char *) +
	       sizeof(PRELOAD_VARIABLE "=:") + strlen(other_libraries(addition)) +
	       strlen(addition->library) + sizeof(CONNECTION_VARIABLE "=") + CONNECTION_DIGITS;
}

// The letters a to p stand for four bits each.
static void encode(const struct connection *connection, char *text)
{
	for (size_t i = 0; i < CONNECTION_DIGITS; i++)
		text[i] = (char)('a' + (((const uint8_t *)connection)[i / 2] >> i % 2 * 4 & 15));
	text[CONNECTION_DIGITS] = '\0';
}

static void decode(const char *text, struct connection *out)
{
	*out = (struct connection){ 0 };
	for (size_t i = 0; i < CONNECTION_DIGITS && text[i]; i++)
		((uint8_t *)out)[i / 2] |= ((text[i] - 'a') & 15) << i % 2 * 4;
}

char **environment_add(const struct addition *addition, void *memory)
{
	size_t count = environment_count(addition->variables);
	char **variables = memory;
	char *text = (char *)&variables[count + ADDED_VARIABLES + 1];
	const char *others = other_libraries(addition);
	bool is_first = goes_first(&addition->connection, others);

	for (size_t i = 0; i < count; i++)
		variables[i] = addition->variables[i];
	variables[count] = text;
	text = stpcpy(stpcpy(text, PRELOAD_VARIABLE "="), is_first ? addition->library : others);
	text = stpcpy(stpcpy(text, ":"), is_first ? others : addition->library) + 1;
	variables[count + 1] = text;
	encode(&addition->connection, stpcpy(text, CONNECTION_VARIABLE "="));
	variables[count + ADDED_VARIABLES] = NULL;
	return variables;
}

// Also wipes the text, which /proc/self/environ shows. Returns the end of the list.
static char **remove_entry(char **entry)
{
	memset(*entry, 0, strlen(*entry));
	while ((entry[0] = entry[1]))
		entry++;
	return entry;
}

// Moves our path out of the list, which has a colon.
static bool cut_library(char *libraries, bool is_first, char library[PATH_MAX])
{
	char *colon = is_first ? strchr(libraries, ':') : strrchr(libraries, ':');
	size_t total = strlen(libraries);
	size_t length = is_first ? (size_t)(colon - libraries) : strlen(colon + 1);

	if (length >= PATH_MAX)
		return false;
	*(char *)mempcpy(library, is_first ? libraries : colon + 1, length) = '\0';
	if (is_first)
		memmove(libraries, colon + 1, total - length - 1);
	memset(libraries + total - length - 1, 0, length + 1);
	return true;
}

bool environment_take(char **variables, struct connection *connection, char library[PATH_MAX])
{
	const char *encoded = environment_find(variables, CONNECTION_VARIABLE);
	char *libraries = environment_find(variables, PRELOAD_VARIABLE);

	if (!encoded || !libraries || !strchr(libraries, ':'))
		return false;
	decode(encoded, connection);
	if (!cut_library(libraries, goes_first(connection, libraries), library))
		return false;
	remove_entry(find_entry(variables, CONNECTION_VARIABLE));
	if (connection->is_merged)
		return true;
	char **end = remove_entry(find_entry(variables, PRELOAD_VARIABLE));

	// Some runtimes look for the auxiliary vector right after the environment. The two words
	// that are now in between become an entry of it.
	end[1] = (char *)AT_IGNORE;
	return true;
}
