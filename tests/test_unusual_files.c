// ELF files without section headers, other linkers' stubs, and damaged debug data.
#include <sys/param.h>

#include "symbolize/dwarf/companions.h"
#include "symbolize/dwarf/source.h"
#include "symbolize/missing_sections.h"
#include "symbolize/plt.h"
#include "tests/support/stacks.h"

static void remove_section_headers(const char *path)
{
	struct bytes content = read_whole(path);
	Elf64_Ehdr *header = (Elf64_Ehdr *)content.data;

	header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
	write_whole(path, content);
}

TEST(a_library_without_section_headers_has_names_and_stacks)
{
	static const char *const styles[] = { "gnu", "sysv" };

	need_perf_events();
	for (size_t i = 0; i < ARRAY_SIZE(styles); i++) {
		shell("echo '#include \"burn.h\"\nstatic FRAME void hidden(void) { BURN(100); }"
		      " void exported(void) { hidden(); NO_TAIL(); }' | cc -O2 -I "
		      "\"$TESTS/programs\""
		      " -fPIC -shared -Wl,--hash-style=%s -o lib.so -x c - &&"
		      " echo 'void exported(void); int main(void) { exported(); }' |"
		      " cc -o app -x c - -x none \"$PWD/lib.so\"",
		      styles[i]);
		remove_section_headers("lib.so");
		shell("$HWPROF record -g ./app");
		assert_between(share_of(folded(""), "main;exported"), 0.8, 1);
		assert_contains(folded(""), "exported;lib.so+0x");
	}
}

TEST(damaged_segments_give_only_sections_within_the_file)
{
	uint64_t seed = 1;
	size_t with_symbols = 0;

	build_program("library", "-shared -fPIC -Wl,-z,noseparate-code,-z,norelro -s");
	struct bytes original = read_whole("library");

	for (int trial = 0; trial < 5000; trial++) {
		SCOPED(vector_free) byte_buffer image = { 0 };

		buffer_append(&image, original.data, original.size - random_next(&seed) % 3000);
		for (int i = 0; i < 20; i++)
			image.items[random_next(&seed) % image.count] = random_next(&seed);
		if (!missing_sections_add(&image))
			continue;
		const Elf64_Ehdr *header = (const Elf64_Ehdr *)image.items;
		const Elf64_Shdr *sections = (const Elf64_Shdr *)(image.items + header->e_shoff);

		for (size_t i = 0; i < header->e_shnum; i++) {
			assert_true(sections[i].sh_offset <= image.count &&
				    sections[i].sh_size <= image.count - sections[i].sh_offset);
			with_symbols += sections[i].sh_type == SHT_DYNSYM;
		}
	}
	assert_true(with_symbols > 1000);
}

TEST(the_stub_of_an_ifunc_has_its_name)
{
	SCOPED(symbols_free) struct symbols functions = { 0 };
	SCOPED(symbols_free) struct symbols stubs = { 0 };
	const char *names = "";

	need_program("mold");
	shell("echo 'static int body(void) { return 0; } static void *res(void) { return body; }"
	      " int picked(void) __attribute__((ifunc(\"res\"))); int main(void) { return "
	      "picked(); }'"
	      " | cc -fuse-ld=mold -o app -x c -");

	AUTO(elf_file_close) struct elf_file *file = elf_file_try_open("app", ELF_STAYS);

	symbols_add_file(&functions, file);
	symbols_sort(&functions);
	plt_read(file, &functions, &stubs);
	vector_each (stub, &stubs.list)
		names = until_test_ends(mem_printf("%s %s", names, stub->function.name));
	assert_contains(names, " picked@plt");
	assert_lacks(names, " res@plt");
}

// The number of addresses in ./inlined that get an inlined frame.
static size_t count_inlined(void)
{
	AUTO(elf_file_close) struct elf_file *file = elf_file_try_open("inlined", ELF_STAYS);
	SCOPED(strings_free) struct strings strings = { 0 };
	SCOPED(source_batch_deinit)
	struct source_batch batch = { .with_lines = true, .strings = &strings };
	struct build build = { .path = "inlined", .build_id = file->build_id };
	AUTO(build_files_destroy)
	struct build_files *files = build_files_create(&build, &(struct build_search){ 0 });
	GElf_Shdr text;
	size_t count = 0;

	assert_non_null(elf_file_section(file, ".text", &text));
	for (uint64_t at = 0; at < text.sh_size; at++)
		vector_push(&batch.queries, (struct source_query){ .address = text.sh_addr + at });
	source_resolve(files, &batch);
	vector_each (query, &batch.queries) {
		assert_true(query->first + query->count <= batch.levels.count);
		count += query->count > 1;
	}
	return count;
}

// Changes one byte of a section at a time. Some changes must cost inlined frames; none may add any.
static void damage(const char *path, const char *section)
{
	AUTO(elf_file_close) struct elf_file *file = elf_file_try_open(path, ELF_MAY_CHANGE);
	struct bytes content = read_whole(path);
	size_t whole = count_inlined(), refused = 0;
	uint64_t seed = 2;
	GElf_Shdr header;

	assert_non_null(elf_file_section(file, section, &header));
	for (int trial = 0; trial < 200; trial++) {
		uint8_t *byte = (uint8_t *)content.data + header.sh_offset +
				random_next(&seed) % MIN(header.sh_size, 1024);
		uint8_t original = *byte;

		*byte = random_next(&seed);
		write_whole(path, content);
		*byte = original;

		size_t count = count_inlined();

		assert_true(count <= whole);
		refused += count < whole;
	}
	assert_true(refused > 0);
}

TEST(a_damaged_package_index_is_survived)
{
	need_program("dwp");
	build_program("inlined", "-gdwarf-4 -gsplit-dwarf -Wl,--build-id");
	shell("dwp -o inlined.dwp *.dwo && rm *.dwo");
	damage("inlined.dwp", ".debug_cu_index");
}

TEST(a_damaged_link_to_a_supplement_is_survived)
{
	need_program("dwz");
	build_program("inlined", "-g -Wl,--build-id");
	shell("cp inlined twin && dwz -5 -m common inlined twin");
	damage("inlined", ".debug_sup");
}

TEST(damaged_zstd_is_survived)
{
	skip_unless("objcopy --help | grep zstd", "objcopy with zstd");
	build_program("inlined", "-g -Wl,--build-id,--compress-debug-sections=zstd");
	damage("inlined", ".debug_abbrev");
}

static struct error *count_companion(void *context, int fd, const char *name)
{
	(void)fd;
	(void)name;
	++*(int *)context;
	return NULL;
}

static int companions_of(const char *path)
{
	AUTO(elf_file_close) struct elf_file *file = elf_file_try_open(path, ELF_MAY_CHANGE);
	const struct debug_search search = { .path = path };
	int count = 0;

	assert_non_null(file);
	assert_null(companions_each(file, file, &search, count_companion, &count));
	return count;
}

TEST(the_recorder_leaves_huge_debug_data_packed)
{
	build_program("inlined", "-g -gsplit-dwarf");
	shell("objcopy --compress-debug-sections inlined small && truncate -s 257M zeros &&"
	      " objcopy --add-section .debug_macinfo=zeros inlined huge &&"
	      " objcopy --compress-debug-sections huge");
	assert_int_equal(companions_of("small"), 1);
	assert_int_equal(companions_of("huge"), 0);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(a_library_without_section_headers_has_names_and_stacks),
		IN_SCRATCH(damaged_segments_give_only_sections_within_the_file),
		IN_SCRATCH(the_stub_of_an_ifunc_has_its_name),
		IN_SCRATCH(a_damaged_package_index_is_survived),
		IN_SCRATCH(a_damaged_link_to_a_supplement_is_survived),
		IN_SCRATCH(damaged_zstd_is_survived),
		IN_SCRATCH(the_recorder_leaves_huge_debug_data_packed),
	};

	return RUN_TESTS(tests, argc, argv);
}
