#include "metrics/catalog.h"

#include <string.h>

#include "base/file.h"
#include "base/sudo.h"
#include "base/suggest.h"
#include "base/text.h"
#include "metrics/file.h"

#define SUFFIX ".group"

// Each is a file in metrics/groups.
#define EACH_FOR_PROGRAMS(DO) DO(ipc) DO(branch) DO(cache) DO(tlb) DO(flops) DO(topdown) DO(os)
#define EACH_SYSTEM_WIDE(DO) DO(core) DO(mem) DO(link) DO(energy) DO(freq) DO(llc)
#define EACH_BUILT_IN(DO) EACH_FOR_PROGRAMS(DO) EACH_SYSTEM_WIDE(DO)

#define EMBED(name)                                             \
	__asm__(".pushsection .rodata\n"                        \
		".globl group_" #name "\n"                      \
		".hidden group_" #name "\n"                     \
		"group_" #name ":\n"                            \
		".incbin \"metrics/groups/" #name SUFFIX "\"\n" \
		".byte 0\n"                                     \
		".popsection\n");                               \
	extern const char group_##name[];
#define LIST(name) { #name, group_##name },

EACH_BUILT_IN(EMBED)

static const struct built_in {
	const char *name, *text;
} built_ins[] = { EACH_BUILT_IN(LIST) };

static const struct built_in *built_in_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(built_ins); i++) {
		if (strcasecmp(name, built_ins[i].name) == 0)
			return &built_ins[i];
	}
	return NULL;
}

bool metric_catalog_has_suffix(const char *name)
{
	return strcasecmp(strrchr(name, '.') ?: "", SUFFIX) == 0;
}

static char *user_folder(void)
{
	const char *config = getenv("XDG_CONFIG_HOME");

	if (config && *config == '/')
		return mem_printf("%s/hwprof/groups", config);
	AUTO(free) char *home = sudo_user_home();

	return home ? mem_printf("%s/.config/hwprof/groups", home) : NULL;
}

static void user_names(const char *folder, name_list *out)
{
	SCOPED(names_free) name_list files = { 0 };

	if (folder)
		folder_names(folder, &files);
	vector_each (file, &files) {
		if (text_ends_with(*file, SUFFIX))
			vector_push(out, mem_copy(*file, strlen(*file) - strlen(SUFFIX)));
	}
}

void metric_catalog_names(name_list *out)
{
	SCOPED(sudo_leave) struct sudo_scope scope = sudo_enter();
	SCOPED(names_free) name_list own = { 0 };
	AUTO(free) char *folder = user_folder();

	for (size_t i = 0; i < ARRAY_SIZE(built_ins); i++)
		vector_push(out, mem_strdup(built_ins[i].name));
	user_names(folder, &own);
	vector_each (name, &own) {
		if (!built_in_named(*name))
			vector_push(out, TAKE(*name));
	}
}

static char *user_path(const char *name)
{
	SCOPED(names_free) name_list own = { 0 };
	AUTO(free) char *folder = user_folder();

	user_names(folder, &own);
	vector_each (candidate, &own) {
		if (strcasecmp(name, *candidate) == 0)
			return mem_printf("%s/%s" SUFFIX, folder, *candidate);
	}
	return NULL;
}

static struct error *unknown_group(const char *name)
{
	SCOPED(names_free) name_list names = { 0 };
	struct suggestion nearest = { .typed = name };

	metric_catalog_names(&names);
	vector_each (candidate, &names)
		suggestion_offer(&nearest, *candidate);
	return suggestion_error(&nearest, "metric group", "see `hwprof list groups`");
}

struct error *metric_catalog_read(const char *name, char **path, byte_buffer *content)
{
	SCOPED(sudo_leave) struct sudo_scope scope = sudo_enter();
	const struct built_in *built_in = built_in_named(name);

	*path = strchr(name, '/') || metric_catalog_has_suffix(name) ? mem_strdup(name)
								     : user_path(name);
	if (*path)
		return file_read(*path, MAX_METRIC_FILE + 1, content);
	if (!built_in)
		return unknown_group(name);
	*path = mem_printf("%s" SUFFIX, built_in->name);
	buffer_append(content, built_in->text, strlen(built_in->text));
	return NULL;
}
