// Runs a script in an embedded Python: one that is linked in, or else the library that is named.
#include <dlfcn.h>
#include <stdio.h>

#ifdef LIBRARY
#define PYTHON(name) ((typeof(name) *)dlsym(dlopen(LIBRARY, RTLD_NOW | RTLD_GLOBAL), #name))
#else
#define PYTHON(name) name
#endif

void Py_Initialize(void);
int PyRun_SimpleFileExFlags(FILE *file, const char *name, int closes, void *flags);

int main(int argc, char **argv)
{
	PYTHON(Py_Initialize)();
	return argc != 2 || PYTHON(PyRun_SimpleFileExFlags)(fopen(argv[1], "r"), argv[1], 1, NULL);
}
