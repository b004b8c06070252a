// The allocation functions that only some processes have: C++'s operators, and the sized forms of
// free.
//
// A wrapper with nothing behind it must not be found: programs test whether these functions exist,
// and a plugin brings along a C++ library that this one cannot reach. So such a wrapper is taken
// out of the library's symbol table. So is one in front of the C++ library, which only calls
// malloc.
#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "preload/heap/heap.h"

// clang-format off
#define EACH_ALLOCATOR(DO) \
	DO(_Znwm) DO(_ZnwmRKSt9nothrow_t) DO(_ZnwmSt11align_val_t) DO(_ZnwmSt11align_val_tRKSt9nothrow_t) \
	DO(_Znam) DO(_ZnamRKSt9nothrow_t) DO(_ZnamSt11align_val_t) DO(_ZnamSt11align_val_tRKSt9nothrow_t)
#define EACH_DEALLOCATOR(DO) \
	DO(_ZdlPv) DO(_ZdlPvm) DO(_ZdlPvRKSt9nothrow_t) DO(_ZdlPvSt11align_val_t) \
	DO(_ZdlPvmSt11align_val_t) DO(_ZdlPvSt11align_val_tRKSt9nothrow_t) \
	DO(_ZdaPv) DO(_ZdaPvm) DO(_ZdaPvRKSt9nothrow_t) DO(_ZdaPvSt11align_val_t) \
	DO(_ZdaPvmSt11align_val_t) DO(_ZdaPvSt11align_val_tRKSt9nothrow_t) \
	DO(sdallocx) DO(free_sized) DO(free_aligned_sized)
#define EACH_OPTIONAL(DO) EACH_ALLOCATOR(DO) EACH_DEALLOCATOR(DO)
// clang-format on

// Each takes a size or a block, and up to two more words that are only passed on.
typedef void *allocator(size_t size, long second, long third);
typedef void deallocator(void *block, long second, long third);

static struct {
	EACH_OPTIONAL(DECLARE_NEXT)
} next;

#define OPTIONAL_NEXT(name) (next.name ?: (heap_find_functions(), next.name))
#define EXPORT_AS(name)                                             \
	EXPORTED typeof(wrap_##name) exported_##name __asm__(#name) \
		__attribute__((alias("wrap_" #name)));

#define WRAP_ALLOCATOR(name)                                                                   \
	static void *wrap_##name(size_t size, long second, long third)                         \
	{                                                                                      \
		RETURN_COUNTED(size, ((allocator *)OPTIONAL_NEXT(name))(size, second, third)); \
	}

// A weak reference is bound before a wrapper can be withdrawn, so there may be nothing behind it.
static inline void deallocate(deallocator *function, void *block, long second, long third)
{
	heap_before_free(block);
	if (function)
		function(block, second, third);
	else
		free(block);
}

#define WRAP_DEALLOCATOR(name)                                         \
	static void wrap_##name(void *block, long second, long third)  \
	{                                                              \
		deallocate(OPTIONAL_NEXT(name), block, second, third); \
	}

EACH_ALLOCATOR(WRAP_ALLOCATOR)
EACH_DEALLOCATOR(WRAP_DEALLOCATOR)
EACH_OPTIONAL(EXPORT_AS)

// The dynamic linker passes over a symbol without a value.
static void withdraw(void *wrapper)
{
	ElfW(Sym) *symbol = NULL;

	if (!dladdr1(wrapper, &(Dl_info){ 0 }, (void **)&symbol, RTLD_DL_SYMENT) || !symbol)
		return;
	long page = (long)&symbol->st_value & -getauxval(AT_PAGESZ);

	if (KERNEL(mprotect, page, 1, PROT_READ | PROT_WRITE))
		return;
	symbol->st_value = 0;
	KERNEL(mprotect, page, 1, PROT_READ);
}

static void *find(const char *name, void *wrapper, struct object_range cpp_library)
{
	void *found = dlsym(RTLD_NEXT, name);

	if (!found || object_range_has(cpp_library, found))
		withdraw(wrapper);
	return found;
}

#define FIND(name) next.name = find(#name, wrap_##name, cpp_library);

void heap_find_optional_functions(void)
{
	struct object_range cpp_library = object_range_of(dlsym(RTLD_NEXT, "__cxa_throw"));

	EACH_OPTIONAL(FIND)
}
