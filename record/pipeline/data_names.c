// A process's mappings of data have only a name: their files are never opened. Variables come from
// the ELF files that it runs. Such a file is loaded in one piece, so the code that is nearest to an
// address is the only one whose variables can be there.
#include "record/pipeline/data_names.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "record/proc_maps.h"

#define ANONYMOUS_NAME "[anon]"

enum {
	LARGEST_PAGE = 64 << 10
};

void data_names_add_mapping(struct objects *objects, struct process *process,
			    const struct observation *observed)
{
	const struct observed_mapping *mapping = &observed->mapping;
	bool is_nameless = !*mapping->path || text_starts_with(mapping->path, "//anon");
	AUTO(free) char *path = mem_copy(mapping->path, proc_maps_path_length(mapping->path));

	address_space_map(&process->data,
			  (struct mapping){ mapping->address, mapping->address + mapping->size,
					    mapping->offset, observed->time,
					    .object = objects_named(
						    objects, OBJECT_FILE,
						    is_nameless ? ANONYMOUS_NAME : path, 0) });
}

static const char *name_of(const struct mapping *mapping)
{
	return mapping->object && mapping->object->kind != OBJECT_JIT ? mapping->object->path
								      : ANONYMOUS_NAME;
}

static bool find_segment(const struct elf_file *file, uint64_t address, GElf_Phdr *out)
{
	for (int i = 0; gelf_getphdr(file->elf, i, out); i++) {
		if (out->p_type == PT_LOAD && address - out->p_vaddr < out->p_memsz)
			return true;
	}
	return false;
}

// The bias is what loading added to the file's addresses. Segments may share a page, so the mapping
// is matched only with an executable segment.
static bool find_bias(const struct elf_file *file, const struct mapping *code, uint64_t *out)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
		*out = code->start - code->offset + segment.p_offset - segment.p_vaddr;
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
		    segment.p_offset < mapping_offset_of(code, code->end) &&
		    code->offset < segment.p_offset + segment.p_filesz)
			return true;
	}
	return false;
}

// .bss is anonymous memory that starts on the page where the file's part of its segment ends.
// Anything else there came after the library was closed.
static bool starts_as_bss(uint64_t start, const GElf_Phdr *segment)
{
	uint64_t file_end = segment->p_vaddr + segment->p_filesz;
	uint64_t distance = MAX(start, file_end) - MIN(start, file_end);

	return distance < MIN(MAX(segment->p_align, 1), LARGEST_PAGE);
}

// True if the address is in the image that this code is a part of.
static bool find_in_image(struct objects *objects, const struct mapping *code,
			  const struct mapping *holder, struct trace_access *access)
{
	struct object *object = code ? code->object : NULL;
	bool is_anonymous = objects_path_is_anonymous(access->mapping);
	uint64_t bias;
	GElf_Phdr segment;

	if (!object || object->kind != OBJECT_FILE ||
	    (!is_anonymous && strcmp(object->path, access->mapping) != 0))
		return false;
	objects_load(objects, object);
	if (!object->binary || !find_bias(object->binary->file, code, &bias))
		return false;
	if (!find_segment(object->binary->file, access->address - bias, &segment) ||
	    (is_anonymous && !starts_as_bss(holder->start - bias, &segment)))
		return false;
	access->mapping = object->path;
	access->variable = binary_find_variable(object->binary, access->address - bias) ?: "";
	return true;
}

void data_names_find(struct objects *objects, struct process *process, struct trace_access *access)
{
	const struct mapping *holder = address_space_peek(&process->data, access->address);
	const struct mapping *code = address_space_peek(&process->space, access->address);
	const struct mapping *below, *above;

	if (code && (!holder || code->time >= holder->time))
		holder = code;
	access->variable = "";
	access->mapping = holder ? name_of(holder) : access->address >> 63 ? "[kernel]" : "";
	if (!holder)
		return;
	address_space_neighbours(&process->space, access->address, &below, &above);
	if (!find_in_image(objects, below, holder, access))
		find_in_image(objects, above, holder, access);
}
