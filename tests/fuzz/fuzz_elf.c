// A stranger's binary, read as the recorder reads it: its hash, symbols, stubs, debug link,
// MiniDebugInfo and unwind data, a walk of a stack through its code, and its copy into the cache.
#include <sanitizer/lsan_interface.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/file.h"
#include "record/pipeline/objects.h"
#include "runtimes/python/build.h"
#include "runtimes/python/eval_loop.h"
#include "symbolize/cache/folder.h"
#include "tests/fuzz/support.h"
#include "unwind/unwinder.h"

#define BASE UINT64_C(0x7f0000000000)

enum {
	PLACES_PER_SECTION = 8,
	MAX_PLACES = 96,
	STACK_WORDS = 64
};

typedef VECTOR(uint64_t) offset_list;

// Some offsets in each section of code, and in each segment, for a file without sections.
static void add_places(uint64_t start, uint64_t size, uint64_t seed, offset_list *out)
{
	uint64_t step = size / PLACES_PER_SECTION + 1;

	for (unsigned i = 0; i < PLACES_PER_SECTION && out->count < MAX_PLACES; i++)
		vector_push(out, start + i * step + seed % step);
}

static void choose_places(const struct elf_file *file, uint64_t seed, offset_list *out)
{
	GElf_Shdr header;
	uint64_t entry;

	if (elf_file_offset_of(file, file->header.e_entry, &entry))
		vector_push(out, entry);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR)
			add_places(header.sh_offset, header.sh_size, seed, out);
	}
	vector_each (load, &file->loads)
		add_places(load->offset, load->size, seed, out);
}

static bool find_code(void *object, uint64_t address, struct code *out)
{
	*out = object_code_at(object, address, address - BASE);
	return address - BASE <= UINT32_MAX;
}

// The stack holds the other places, as return addresses, between pointers into itself.
static void walk_from(struct object *object, const struct arch *arch, const offset_list *places,
		      size_t first)
{
	SCOPED(vector_free) stack_frame_list frames = { 0 };
	struct registers registers = { .pc = BASE + places->items[first] };
	uint64_t stack[STACK_WORDS];
	struct unwind_target target = { .arch = arch,
					.stack_start = BASE / 2,
					.stack = { (const uint8_t *)stack, sizeof(stack) },
					.context = object,
					.find_code = find_code };

	for (size_t i = 0; i < STACK_WORDS; i++)
		stack[i] = (i + first) % 3 ? BASE + places->items[(first + i) % places->count]
					   : target.stack_start + (i + 2) * sizeof(*stack);
	for (unsigned number = 0; number < MAX_REGISTERS; number++)
		registers_set(&registers, number, target.stack_start);
	unwind_stack(&target, registers, &frames);
}

static void read_as_python(struct binary *binary)
{
	SCOPED(vector_free) eval_loop_parts parts = { 0 };

	python_is_in(binary->file);
	error_free(python_build_read(binary->file, &(struct python_target){ 0 }));
	eval_loop_find(binary, BASE, &parts);
}

static void read_as_recorder(int fd, const struct arch *arch, uint64_t seed)
{
	// The seeds' debug links and .dwo files lead to files in this folder.
	AUTO(free) char *path = mem_printf("%s/input", getenv("FUZZ_PROGRAMS") ?: "");
	struct capture_host capture = { .kind = CAPTURE_LIVE };
	struct objects *objects = objects_create(arch, &capture, NULL);
	struct object *object = objects_for_mapping(
		objects,
		&(struct observation){
			OBSERVED_MAPPING,
			.mapping = { .path = path, .fd = fd, .version = file_version_of(fd) } });
	SCOPED(vector_free) offset_list places = { 0 };
	struct function function;

	objects_load(objects, object);
	if (object->binary) {
		read_as_python(object->binary);
		choose_places(object->binary->file, seed, &places);
	}
	for (size_t i = 0; i < places.count; i++) {
		if (object_find_function(object, places.items[i], &function) && function.name)
			REQUIRE(strlen(function.name) < SIZE_MAX / 2); // Reads all of it.
		walk_from(object, arch, &places, i);
	}
	objects_destroy(objects);
}

// Or an input that came again would not be read for its .dwo files.
static void empty_cache(void)
{
	SCOPED(cache_folder_close) struct cache_folder folder;

	REQUIRE(!cache_folder_open(&folder, true));
	cache_folder_trim(&folder, 0);
}

// Where only a segment leads to .eh_frame, libdw 0.188 reads the whole file into memory, and libelf
// then forgets to free the sections that it had read before.
static bool makes_libelf_leak(int fd)
{
	AUTO(free) char *path = path_of(fd);
	AUTO(elf_file_close) struct elf_file *file = elf_file_try_open(path, ELF_MAY_CHANGE);
	GElf_Shdr section;
	GElf_Phdr segment;

	for (int i = 0; file && gelf_getphdr(file->elf, i, &segment); i++) {
		if (segment.p_type == PT_GNU_EH_FRAME)
			return !elf_file_section(file, ".eh_frame", &section);
	}
	return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(free) char *cache = mem_printf("%s/hwprof-fuzz", getenv("TMPDIR") ?: "/tmp");
	int fd = fd_with((struct bytes){ data, size });
	bool will_leak = makes_libelf_leak(fd);
	Elf64_Ehdr header = { 0 };

	memcpy(&header, data, MIN(size, sizeof(header)));
	setenv("XDG_CACHE_HOME", cache, true);
	if (will_leak)
		__lsan_disable();
	read_as_recorder(fd, header.e_machine == EM_AARCH64 ? &arch_aarch64 : &arch_x86_64,
			 header.e_flags);
	if (will_leak)
		__lsan_enable();
	empty_cache();
	return 0;
}
