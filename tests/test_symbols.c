// Which function an address belongs to, in ELF files and in the kernel.
#include "symbolize/binary.h"
#include "symbolize/kernel.h"
#include "symbolize/kernel_query.h"
#include "tests/support/stacks.h"

static uint64_t address_of(const char *symbol)
{
	return strtoull(shell("nm library | grep ' %s$'", symbol).out, NULL, 16);
}

// "" for a function that has no name.
static const char *name_at(const char *path, uint64_t address, uint64_t *start)
{
	struct elf_file *file = elf_file_try_open(path, ELF_STAYS);
	struct function function;

	assert_non_null(file);
	AUTO(binary_destroy)
	struct binary *binary = binary_create(file, &(struct debug_search){ .path = path });

	assert_true(binary_find_function(binary, address, &function));
	*start = function.start;
	return until_test_ends(mem_strdup(function.name ? function.name : ""));
}

TEST(stripped_code_does_not_take_its_neighbours_name)
{
	uint64_t start;

	build_program("library", "-shared -fPIC -fno-toplevel-reorder");
	shell("strip -o stripped library");
	assert_string_equal(name_at("library", address_of("between") + 4, &start), "between");
	assert_string_equal(name_at("stripped", address_of("between") + 4, &start), "");
	assert_int_equal(start, address_of("between"));
	assert_string_equal(name_at("stripped", address_of("last") + 4, &start), "last");
	assert_string_equal(name_at("stripped", address_of("_fini"), &start), "_fini");
}

TEST(the_exported_alias_wins)
{
	uint64_t start;

	build_program("library", "-g -shared -fPIC");
	assert_string_equal(name_at("library", address_of("f"), &start), "first");
}

TEST(only_in_the_vdso_does_a_jump_name_its_target)
{
	uint64_t start;

	skip_unless("test $(uname -m) = x86_64", "x86_64");
	build_program("jumps", "-shared -fPIC -fno-ipa-icf -Wl,-soname,linux-vdso.so.1");
	shell("mv jumps library && strip -o stripped library");
	assert_string_equal(name_at("stripped", address_of("own_body") + 1, &start),
			    "alone.part.0");
	assert_string_equal(name_at("stripped", address_of("shared_body") + 1, &start), "");

	build_program("jumps", "-shared -fPIC");
	shell("mv jumps library && strip -o stripped library");
	assert_string_equal(name_at("stripped", address_of("own_body") + 1, &start), "");
}

TEST(a_damaged_go_table_gives_only_functions_that_hold_the_address)
{
	uint64_t seed = 5, start;
	size_t found = 0;

	need_program("go");
	shell("GOCACHE=$PWD/cache go build -o library \"$TESTS/cases/go/app.go\"");
	shell("strip -o stripped library");
	assert_string_equal(name_at("stripped", address_of("main.leaf") + 1, &start), "main.leaf");
	assert_int_equal(start, address_of("main.leaf"));

	AUTO(elf_file_close) struct elf_file *file = elf_file_try_open("stripped", ELF_STAYS);
	struct go_table table = go_table_read(file);
	uint8_t *records = until_test_ends(mem_copy(table.functions.data, table.functions.size));

	table.functions.data = records;
	for (int trial = 0; trial < 20000; trial++) {
		uint64_t address =
			table.text_start + random_next(&seed) % (start - table.text_start);
		struct go_frame frame;

		records[random_next(&seed) % table.functions.size] = random_next(&seed);
		if (go_table_find(&table, address, &frame)) {
			assert_true(address - frame.function.start < frame.function.size);
			found++;
		}
	}
	assert_true(found > 1000);
}

static const char *kernel_name(struct kernel_symbols *symbols, uint64_t address)
{
	struct function function;
	const char *module;

	if (!kernel_symbols_find(symbols, address, &function, &module))
		return "";
	return until_test_ends(mem_printf("%s%s", function.name, module ? module : ""));
}

TEST(kernel_functions_end_where_their_code_does)
{
	AUTO(kernel_symbols_destroy) struct kernel_symbols *symbols = NULL;

	shell("printf '%%s\\n' 'c0001000 t in_module\t[ext4]' '1000 T _stext' '1000 T "
	      "__ia32_first' "
	      "'1000 T first' '1000 T __alias' "
	      "'1040 t second' '1080 T _etext' '2000 D data' 'c0009000 t later\t[xfs]' 'junk' > "
	      "kallsyms");
	assert_no_error(kernel_symbols_open("kallsyms", &symbols));
	assert_string_equal(kernel_name(symbols, 0xfff), "");
	assert_string_equal(kernel_name(symbols, 0x103f), "first");
	assert_string_equal(kernel_name(symbols, 0x1040), "second");
	assert_string_equal(kernel_name(symbols, 0x1080), "");
	assert_string_equal(kernel_name(symbols, 0x2004), "");
	assert_string_equal(kernel_name(symbols, 0xc0001010), "in_module[ext4]");
	assert_string_equal(kernel_name(symbols, 0xc0005000), "");
}

TEST(a_long_kallsyms_gives_the_same_names_in_any_lookup_order)
{
	AUTO(kernel_symbols_destroy) struct kernel_symbols *symbols = NULL;

	// Modules lie below the kernel on Arm, and above it on x86.
	shell("seq 100000 | awk '{ printf \"%%x t f%%d\\n\", 1048576 + 16 * $1, $1 }' > kallsyms; "
	      "printf '%%s\\n' 'c0001000 t above\t[a]' '1000 t below\t[b]' >> kallsyms");
	assert_no_error(kernel_symbols_open("kallsyms", &symbols));
	for (int number = 1; number < 50000; number += 37)
		assert_string_equal(kernel_name(symbols, 0x100008 + 16 * number),
				    until_test_ends(mem_printf("f%d", number)));
	assert_string_equal(kernel_name(symbols, 0x1008), "below[b]");
	assert_string_equal(kernel_name(symbols, 0xc0001008), "above[a]");
	assert_string_equal(kernel_name(symbols, 0x100018), "f1");
}

TEST(names_from_bpf_agree_with_kallsyms)
{
	need_kernel_samples();
	need_bpf_snprintf();
	AUTO(kernel_query_destroy) struct kernel_query *query = kernel_query_create();
	AUTO(kernel_symbols_destroy) struct kernel_symbols *listed = NULL;
	AUTO(kernel_symbols_destroy) struct kernel_symbols *asked = NULL;
	struct function expected, found;
	const char *module;
	size_t answered = 0;

	assert_non_null(query);
	assert_no_error(kernel_symbols_open("/proc/kallsyms", &listed));
	assert_no_error(kernel_symbols_open_running(&asked));

	uint64_t start = kernel_symbols_anchor(listed, "_stext");
	uint64_t end = kernel_symbols_anchor(listed, "_etext");

	for (uint64_t address = start; address < end; address += 997) {
		if (!kernel_symbols_find(listed, address, &expected, &module))
			continue;
		answered += kernel_query_find(query, address, &found, &module);
		assert_true(kernel_symbols_find(asked, address, &found, &module));
		assert_string_equal(found.name, expected.name);
		assert_int_equal(found.start, expected.start);
		assert_int_equal(found.size, expected.size);
		assert_null(module);
	}
	assert_true(answered > 1000);
	assert_false(kernel_query_find(query, 0x1000, &found, &module));
}

TEST(hidden_kernel_addresses_are_explained)
{
	struct kernel_symbols *symbols;

	shell("echo '0000000000000000 T first' > kallsyms");
	assert_error(kernel_symbols_open("kallsyms", &symbols), "kptr_restrict");
}

TEST(a_damaged_file_gives_only_functions_that_hold_the_address)
{
	uint64_t seed = 3;
	size_t found = 0;

	build_program("library", "-shared -fPIC");
	struct bytes original = read_whole("library");
	uint64_t middle = address_of("between");

	for (int trial = 0; trial < 1000; trial++) {
		struct elf_file *file = NULL;
		byte_buffer image = { 0 };
		struct function function;

		buffer_append(&image, original.data, original.size);
		for (int flips = 0; flips < 30; flips++)
			image.items[random_next(&seed) % image.count] = random_next(&seed);
		error_free(elf_file_from_image(&image, &file));
		if (!file)
			continue;
		AUTO(binary_destroy)
		struct binary *binary = binary_create(file, &(struct debug_search){ .path = "" });

		for (uint64_t address = middle - 256; address < middle + 64; address += 8) {
			if (binary_find_function(binary, address, &function)) {
				assert_true(address - function.start < function.size);
				found++;
			}
		}
	}
	assert_true(found > 1000);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(stripped_code_does_not_take_its_neighbours_name),
		IN_SCRATCH(the_exported_alias_wins),
		IN_SCRATCH(only_in_the_vdso_does_a_jump_name_its_target),
		IN_SCRATCH(a_damaged_go_table_gives_only_functions_that_hold_the_address),
		IN_SCRATCH(kernel_functions_end_where_their_code_does),
		IN_SCRATCH(a_long_kallsyms_gives_the_same_names_in_any_lookup_order),
		IN_SCRATCH(names_from_bpf_agree_with_kallsyms),
		IN_SCRATCH(hidden_kernel_addresses_are_explained),
		IN_SCRATCH(a_damaged_file_gives_only_functions_that_hold_the_address),
	};

	return RUN_TESTS(tests, argc, argv);
}
