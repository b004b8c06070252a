#include "profile/cgroups.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"

#define HEX_DIGITS "0123456789abcdef"

enum {
	CONTAINER_ID_LENGTH = 64,
	SHORT_ID_LENGTH = 12,
	MIN_TYPED_ID_LENGTH = 4,
};

// Gives each name in the path to `find`, and returns the last thing that it finds.
static char *innermost(const char *path, char *(*find)(const char *name))
{
	AUTO(free) char *copy = mem_strdup(path);

	for (char *slash; (slash = strrchr(copy, '/')); *slash = '\0') {
		char *found = find(slash + 1);

		if (found)
			return found;
	}
	return NULL;
}

static char *unit_named(const char *name)
{
	return text_ends_with(name, ".service") || text_ends_with(name, ".scope") ? mem_strdup(name)
										  : NULL;
}

char *cgroup_unit(const char *path)
{
	return innermost(path, unit_named);
}

// As in docker-ID.scope, or ID alone. conmon watches a container from outside.
static char *container_id_in(const char *name)
{
	for (const char *at = name; *at && !strstr(name, "conmon"); at += *at != '\0') {
		size_t digits = strspn(at, HEX_DIGITS);

		if (digits == CONTAINER_ID_LENGTH)
			return mem_copy(at, digits);
		at += digits;
	}
	return NULL;
}

static char *container_named(const char *name)
{
	static const struct {
		const char *prefix, *suffix;
	} spellings[] = {
		{ "lxc.payload.", "" },
		{ "systemd-nspawn@", ".service" },
		{ "machine-", ".scope" },
	};
	AUTO(free) char *id = container_id_in(name);

	if (id)
		return mem_copy(id, SHORT_ID_LENGTH);
	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		size_t before = strlen(spellings[i].prefix), after = strlen(spellings[i].suffix);

		if (strlen(name) > before + after && text_starts_with(name, spellings[i].prefix) &&
		    text_ends_with(name, spellings[i].suffix))
			return mem_copy(name + before, strlen(name) - before - after);
	}
	return NULL;
}

char *cgroup_container(const char *path)
{
	return innermost(path, container_named);
}

static bool is_container(const char *path, const char *wanted)
{
	AUTO(free) char *id = innermost(path, container_id_in);
	AUTO(free) char *name = cgroup_container(path);

	return (name && strcmp(name, wanted) == 0) ||
	       (id && strlen(wanted) >= MIN_TYPED_ID_LENGTH && text_starts_with(id, wanted));
}

bool cgroup_matches(const char *path, const char *wanted)
{
	AUTO(free) char *whole = mem_printf("%s/", path);
	AUTO(free) char *service = mem_printf("/%s.service/", wanted);
	AUTO(free)
	char *part = mem_printf("%s%s%s", *wanted == '/' ? "" : "/", wanted,
				text_ends_with(wanted, "/") ? "" : "/");

	if (!*path || !*wanted)
		return false;
	if (*wanted == '/')
		return text_starts_with(whole, part);
	return strstr(whole, part) || strstr(whole, service) || is_container(path, wanted);
}
