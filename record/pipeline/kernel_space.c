#include "record/pipeline/kernel_space.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"

#define KERNEL_NAME "[kernel.kallsyms]"

void kernel_space_deinit(struct kernel_space *space)
{
	address_space_clear(&space->core);
	address_space_clear(&space->modules);
	kernel_symbols_destroy(space->symbols);
	free(space->anchor);
}

// As perf has it: /lib/modules/.../snd-pcm.ko.xz is [snd_pcm].
static char *module_name(const char *path)
{
	const char *base = path_base(path), *extension = strstr(base, ".ko");

	if (!extension)
		return mem_strdup(base);
	char *name = mem_printf("[%.*s]", (int)(extension - base), base);

	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

void kernel_space_map(struct kernel_space *space, const struct observed_mapping *mapping)
{
	struct mapping added = { .start = mapping->address,
				 .end = mapping->address + mapping->size };

	if (added.end < added.start)
		added.end = UINT64_MAX;
	if (text_starts_with(mapping->path, "[kernel.kallsyms")) {
		free(space->anchor);
		space->anchor = mem_strdup(mapping->path + strcspn(mapping->path, "_"));
		space->anchor_address = mapping->offset;
		// Where the kernel hid its addresses from perf, it is everywhere.
		added.end = added.end ? added.end : UINT64_MAX;
		address_space_map(&space->core, added);
	} else if (text_starts_with(mapping->path, "__entry_")) {
		address_space_map(&space->core, added);
	} else if (mapping->path[0] == '/' || mapping->path[0] == '[' ||
		   !address_space_find(&space->core, added.start)) {
		AUTO(free) char *name = module_name(mapping->path);

		added.object = objects_named(space->objects, OBJECT_MODULE, name, 0);
		address_space_map(&space->modules, added);
	}
}

static void load(struct kernel_space *space)
{
	bool is_live = space->capture->kind == CAPTURE_LIVE;
	AUTO(error_free) struct error *err = NULL;

	if (is_live)
		err = kernel_symbols_open_running(&space->symbols);
	else if (space->capture->kallsyms)
		err = kernel_symbols_open(space->capture->kallsyms, &space->symbols);
	space->kernel = objects_named(space->objects, OBJECT_KERNEL, KERNEL_NAME, 0);
	if (err)
		note(space->diagnostics, NOTE_WARNING, "kernel functions have no names: %s",
		     err->message);
	if (is_live || !space->symbols)
		return;
	uint64_t anchor_now =
		space->anchor ? kernel_symbols_anchor(space->symbols, space->anchor) : 0;

	space->shift = anchor_now - space->anchor_address;
	if (!anchor_now || !space->anchor_address)
		kernel_symbols_destroy(TAKE(space->symbols));
}

static struct object *mapped_object(struct kernel_space *space, uint64_t address)
{
	const struct mapping *module = address_space_find(&space->modules, address);

	if (module)
		return module->object;
	if (address_space_find(&space->core, address))
		return space->kernel;
	return objects_unknown(space->objects);
}

struct code_location kernel_space_locate(struct kernel_space *space, uint64_t address,
					 bool is_return, struct function *function)
{
	const char *module = NULL;

	if (!space->kernel)
		load(space);
	struct code_location where = { .object = space->kernel,
				       .offset = address,
				       .is_return = is_return };
	bool is_named = space->symbols &&
			kernel_symbols_find(space->symbols, address - is_return + space->shift,
					    function, &module);

	if (space->capture->kind != CAPTURE_LIVE) {
		where.object = mapped_object(space, address - is_return);
		// Modules move apart from the kernel, so only those of the same boot can be named.
		is_named &= module ? !space->shift && strcmp(module, where.object->path) == 0
				   : where.object == space->kernel;
	} else if (is_named && module) {
		where.object = objects_named(space->objects, OBJECT_MODULE, module, 0);
	}
	if (is_named) {
		function->start -= space->shift;
		where.function = function;
	}
	return where;
}
