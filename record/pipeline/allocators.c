#include "record/pipeline/allocators.h"

#include "base/file.h"
#include "base/text.h"

static const char *const libraries[] = { "libhwprof-heap.", "libjemalloc", "libtcmalloc",
					 "libmimalloc" };

// Beginnings of names, as the symbol table has them.
static const char *const functions[] = {
	// C++: operator new, operator new[] and std::allocator.
	"_Znw",
	"_Zna",
	"_ZNSt15__new_allocator",
	"_ZN9__gnu_cxx13new_allocator",
	"_ZNSt16allocator_traits",
	// Python.
	"PyMem_",
	"_PyMem_",
	"PyObject_Malloc",
	"PyObject_Calloc",
	"PyObject_Realloc",
	"_PyObject_Malloc",
	"_PyObject_Calloc",
	"_PyObject_Realloc",
	"_PyObject_Arena",
	"pymalloc_",
	"new_arena",
	"allocate_from_new_pool",
};

// Parts of names. Rust has two ways of mangling, and these are in both.
static const char *const rust_functions[] = {
	"__rust_alloc", "__rust_realloc", "__rdl_",	      "__rg_",
	"5alloc5alloc", "5alloc7raw_vec", "alloc..raw_vec..", "alloc..alloc..",
};

static bool starts_with_any(const char *text, const char *const *prefixes, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (text_starts_with(text, prefixes[i]))
			return true;
	}
	return false;
}

static bool is_allocator_name(const char *name)
{
	for (size_t i = 0; *name == '_' && i < ARRAY_SIZE(rust_functions); i++) {
		if (strstr(name, rust_functions[i]))
			return true;
	}
	return starts_with_any(name, functions, ARRAY_SIZE(functions));
}

static bool is_in_allocator(struct process *process, const struct stack_frame *frame)
{
	uint64_t address = stack_frame_code(frame);
	const struct mapping *mapping = frame->kind == STACK_FRAME_NATIVE
						? address_space_peek(&process->space, address)
						: NULL;
	struct function function;

	if (!mapping || !mapping->object)
		return false;
	if (starts_with_any(path_base(mapping->object->path), libraries, ARRAY_SIZE(libraries)))
		return true;
	return object_find_function(mapping->object, mapping_offset_of(mapping, address),
				    &function) &&
	       function.name && is_allocator_name(function.name);
}

void allocators_drop_frames(struct process *process, stack_frame_list *frames)
{
	size_t count = 0;

	while (count < frames->count && is_in_allocator(process, &frames->items[count]))
		count++;
	frames->count -= count;
	if (count)
		memmove(frames->items, frames->items + count,
			frames->count * sizeof(*frames->items));
}
