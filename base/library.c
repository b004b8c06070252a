#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

struct error *library_load(const char *file, const struct library_symbol *symbols, size_t count,
			   void **handle)
{
	*handle = dlopen(file, RTLD_LAZY);
	if (!*handle)
		return error_new("%s", dlerror());
	for (size_t i = 0; i < count; i++) {
		void *address = dlsym(*handle, symbols[i].name);

		if (!address) {
			library_unload(TAKE(*handle));
			return error_new("%s has no function %s", file, symbols[i].name);
		}
		memcpy(symbols[i].pointer, &address, sizeof(address));
	}
	return NULL;
}

void library_unload(void *handle)
{
	if (handle)
		dlclose(handle);
}
