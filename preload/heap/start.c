// Finds the program's allocator, and whether the wrappers are really in front of it.
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "preload/heap/heap.h"
#include "preload/message.h"

struct heap heap;
THREAD_LOCAL struct heap_counter heap_counter;

static void *refuse_memory(void)
{
	return NULL;
}

// A program that only takes malloc's address has a stub under that name, which is undefined.
static bool has_earlier_malloc(void)
{
	void *first = dlsym(RTLD_DEFAULT, "malloc");
	ElfW(Sym) *symbol = NULL;

	dladdr1(first, &(Dl_info){ 0 }, (void **)&symbol, RTLD_DL_SYMENT);
	return symbol && symbol->st_shndx != SHN_UNDEF &&
	       !object_range_has(object_range_of(&heap), first);
}

// Python takes its small objects from pools, unless it is told not to.
static bool has_python_pools(void)
{
	const char *choice = environment_find(environ, "PYTHONMALLOC");

	return !(choice && strstr(choice, "malloc") == choice) &&
	       dlsym(RTLD_DEFAULT, "PyObject_Malloc");
}

// It ends with a dlsym that succeeds, which leaves dlerror empty.
static enum omission find_what_is_unseen(void)
{
	if (dlsym(RTLD_DEFAULT, "__sanitizer_get_allocated_size"))
		return OMITTED_SANITIZER;
	// Java's launcher, a JVM in another program, and node.
	if (dlsym(RTLD_DEFAULT, "JLI_Launch") || dlsym(RTLD_DEFAULT, "JNI_CreateJavaVM") ||
	    dlsym(RTLD_DEFAULT, "napi_create_object"))
		return OMITTED_RUNTIME_HEAP;
	bool has_pools = has_python_pools();

	if (has_earlier_malloc())
		return OMITTED_OWN_ALLOCATOR;
	return has_pools ? OMITTED_PYTHON_POOLS : OMISSION_LIMIT;
}

#define FIND(name) heap.next.name = dlsym(RTLD_NEXT, #name);

// A dlsym that fails allocates its message, and does without if it must. The allocator is not
// called for that if it can be helped, so that it starts up no sooner than it would alone.
static void find_functions(void)
{
	EACH_HEAP_FUNCTION(FIND)

	struct heap_functions found = heap.next;

	heap.allocator = object_range_of(found.malloc);
	heap.next.malloc = heap.next.calloc = refuse_memory;
	start_thread_sanitizer();
	heap_find_optional_functions();
	heap.unseen = find_what_is_unseen();
	heap.next = found;
}

void heap_find_functions(void)
{
	int saved_errno = errno;

	if (!heap.next.malloc)
		find_functions();
	errno = saved_errno;
}

// Or all children would sample the same allocation first.
static void draw_again(void)
{
	heap_counter.next_sample = 0;
}

// Before any call that a sanitizer would start up in, as it then calls the wrappers.
void heap_prepare(char **variables)
{
	// The C library has yet to set this, and an allocator in the program may be called first.
	environ = environ ?: variables;
	heap_find_functions();
}

void heap_start(void)
{
	if (!library.is_active)
		return;
	if (heap.unseen != OMISSION_LIMIT)
		message_send_omission(heap.unseen, NULL);
	heap.is_sampled = heap.unseen != OMITTED_SANITIZER;
	pthread_atfork(NULL, NULL, draw_again);
	draw_again();
}
