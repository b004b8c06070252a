#include "preload/heap/object_range.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/param.h>

struct search {
	const void *address;
	struct object_range found;
};

static int try_object(struct dl_phdr_info *object, size_t size, void *context)
{
	struct search *search = context;
	struct object_range range = { UINTPTR_MAX, 0 };

	(void)size;
	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		uintptr_t start = object->dlpi_addr + segment->p_vaddr;

		if (segment->p_type == PT_LOAD)
			range = (struct object_range){ MIN(range.start, start),
						       MAX(range.end, start + segment->p_memsz) };
	}
	if (!object_range_has(range, search->address))
		return 0;
	search->found = range;
	return 1;
}

struct object_range object_range_of(const void *address)
{
	struct search search = { .address = address };

	// Not the one in the program: ThreadSanitizer's crashes until it has started up.
	((typeof(dl_iterate_phdr) *)dlsym(RTLD_NEXT, "dl_iterate_phdr"))(try_object, &search);
	return search.found;
}
