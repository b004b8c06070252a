// Exits with 2 if the loader did not reuse the address, which voids the test.
#include <dlfcn.h>
#include <stdlib.h>

#include "../../programs/burn.h"

static FRAME void *run_plugin(const char *path, const char *entry)
{
	void *lib = dlopen(path, RTLD_NOW);
	if (!lib)
		exit(1);
	void (*fn)(void) = dlsym(lib, entry);
	fn();
	Dl_info info;
	dladdr(fn, &info);
	dlclose(lib);
	return info.dli_fbase;
}

int main(void)
{
	void *a = run_plugin("./liba.so", "a_entry");
	void *b = run_plugin("./libb.so", "b_entry");
	return a == b ? 0 : 2;
}
