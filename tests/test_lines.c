// Lines and inlined frames: against llvm-symbolizer, and as the commands show them.
#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"
#include "base/text.h"
#include "symbolize/content_hash.h"
#include "symbolize/dwarf/source.h"
#include "tests/support/sketch.h"
#include "tests/support/stacks.h"

enum {
	ADDRESSES = 3000
};

struct totals {
	size_t known, agreed, inlined, folded;
};

static void choose_addresses(const struct elf_file *file, struct source_batch *batch)
{
	FILE *list = fopen("addresses", "we");
	GElf_Shdr text;

	assert_non_null(list);
	assert_non_null(elf_file_section(file, ".text", &text));
	for (uint64_t at = 0; at < text.sh_size; at += text.sh_size / ADDRESSES + 1) {
		vector_push(&batch->queries, (struct source_query){ .address = text.sh_addr + at });
		fprintf(list, "%#" PRIx64 "\n", text.sh_addr + at);
	}
	fclose(list);
}

// The oracle does not qualify plain names, and takes the real function's from the symbol table.
static bool level_agrees(const struct source_batch *batch, const struct source_query *query,
			 uint32_t depth, const char *function, const char *place)
{
	const struct source_level *level = &batch->levels.items[query->first + depth];
	const char *ours = strings_text(batch->strings, level->function);
	AUTO(free)
	char *line = mem_printf("%s:%" PRIu32 ":",
				path_base(strings_text(batch->strings, level->file)), level->line);

	return text_starts_with(path_base(place), line) &&
	       (!depth || text_ends_with(ours, function) || text_starts_with(function, "__GI_"));
}

// An answer is two lines for each level, innermost first, and then an empty one.
static void compare_answer(const struct source_batch *batch, const struct source_query *query,
			   char **answers, struct totals *totals)
{
	uint32_t depth = query->count;
	bool agrees = true, has_line = false;

	for (const char *function; *(function = strsep(answers, "\n"));) {
		const char *place = strsep(answers, "\n");

		has_line |= !text_ends_with(place, ":0:0");
		agrees = agrees && depth && level_agrees(batch, query, --depth, function, place);
	}
	if (!has_line)
		return;
	if (query->count == 1 && !batch->levels.items[query->first].file &&
	    !batch->levels.items[query->first].function) {
		totals->folded++;
		return;
	}
	totals->known++;
	totals->agreed += agrees && !depth;
	totals->inlined += query->count > 1;
}

// `plain` has the same code, for where the oracle cannot read the debug data of `path`.
static void compare_with_oracle(const char *path, const char *plain)
{
	AUTO(elf_file_close) struct elf_file *file = elf_file_try_open(path, ELF_STAYS);
	SCOPED(strings_free) struct strings strings = { 0 };
	SCOPED(source_batch_deinit)
	struct source_batch batch = { .with_lines = true, .strings = &strings };
	struct content_hash hash;
	struct totals totals = { 0 };

	assert_true(file && content_hash_of(file->fd, &hash));

	struct build build = { path, file->build_id, content_hash_bytes(&hash) };
	struct build_search search = { 0 };
	AUTO(build_files_destroy) struct build_files *files = build_files_create(&build, &search);

	choose_addresses(file, &batch);
	source_resolve(files, &batch);

	char *answers = until_test_ends(
		mem_strdup(shell("llvm-symbolizer --no-demangle -e %s <addresses", plain).out));

	vector_each (query, &batch.queries)
		compare_answer(&batch, query, &answers, &totals);
	print_message("%s: %zu of %zu addresses agree, %zu in inlined code; %zu are folded\n", path,
		      totals.agreed, totals.known, totals.inlined, totals.folded);
	assert_true(totals.folded < totals.known / 20);
	assert_true(totals.inlined > 100);
	assert_int_equal(totals.agreed, totals.known);
}

static void build_cxx(const char *compiler, const char *flags, const char *name)
{
	need_program(compiler);
	shell("%s -O2 -g %s -o %s \"$TESTS/programs/inlined.cpp\"", compiler, flags, name);
}

static void compare_cxx(const char *compiler, const char *flags)
{
	need_program("llvm-symbolizer");
	build_cxx(compiler, flags, "app");
	compare_with_oracle("./app", "./app");
}

TEST(libc_agrees_with_the_oracle)
{
	need_program("llvm-symbolizer");
	skip_unless("dpkg -s libc6-dbg", "libc6-dbg");

	const char *libc = shell("printf %%s $(realpath $(cc -print-file-name=libc.so.6))").out;

	compare_with_oracle(libc, libc);
}

TEST(gcc_agrees_with_the_oracle)
{
	compare_cxx("g++", "");
}

TEST(clang_agrees_with_the_oracle)
{
	compare_cxx("clang++", "");
}

TEST(split_units_agree_with_the_oracle)
{
	compare_cxx("clang++", "-gsplit-dwarf");
	compare_cxx("g++", "-gdwarf-4 -gsplit-dwarf");
	build_cxx("g++", "-gsplit-dwarf", "split");
	build_cxx("g++", "", "plain");
	compare_with_oracle("./split", "./plain");
}

TEST(lto_agrees_with_the_oracle)
{
	compare_cxx("g++", "-flto");
}

TEST(rust_agrees_with_the_oracle)
{
	need_program("llvm-symbolizer");
	skip_unless("rustc --version", "rustc");
	shell("echo 'fn main() { let mut v: Vec<_> = std::env::args().collect(); v.sort();"
	      " println!(\"{:?}\", v); }' | rustc -O -g -o app -");
	compare_with_oracle("./app", "./app");
}

TEST(dwz_changes_nothing)
{
	need_program("llvm-symbolizer");
	need_program("dwz");
	build_cxx("g++", "", "app");
	shell("cp app one && cp app two && dwz -m \"$PWD/common\" one two");
	compare_with_oracle("./one", "./app");
}

TEST(standard_supplements_change_nothing)
{
	need_program("llvm-symbolizer");
	need_program("dwz");
	build_cxx("g++", "", "app");
	shell("cp app one && cp app two && dwz -5 -m common one two");
	compare_with_oracle("./one", "./app");
}

static void compare_package(const char *compiler, const char *version, const char *packer)
{
	need_program("llvm-symbolizer");
	need_program(compiler);
	need_program(packer);
	shell("echo 'int other(int x) { return x + 1; }' >other.cpp && %s -O2 -g %s -gsplit-dwarf "
	      "-c "
	      "other.cpp \"$TESTS/programs/inlined.cpp\" && c++ -o app other.o inlined.o && "
	      "%s -o app.dwp other.dwo inlined.dwo && rm *.dwo",
	      compiler, version, packer);
	compare_with_oracle("./app", "./app");
}

TEST(packages_agree_with_the_oracle)
{
	compare_package("clang++", "-gdwarf-5", "llvm-dwp");
	compare_package("g++", "-gdwarf-4", "dwp");
}

TEST(zstd_changes_nothing)
{
	need_program("llvm-symbolizer");
	skip_unless("objcopy --help | grep zstd", "objcopy with zstd");
	build_cxx("clang++", "-gsplit-dwarf", "app");
	build_cxx("clang++", "", "plain");
	shell("for file in app *.dwo; do objcopy --compress-debug-sections=zstd $file; done");
	compare_with_oracle("./app", "./plain");
}

// The discarded function is so long that, moved to address 0, it covers the program's real code.
TEST(discarded_code_leaves_the_lines_of_live_code)
{
	static const char *const builds[] = {
		"-ffunction-sections",
		"-ffunction-sections -gdwarf-4 -gz",
		"-ffunction-sections -fuse-ld=gold -gno-as-loc-support",
	};

	need_perf_events();
	shell("(echo '#include \"inlined.c\"'; echo 'volatile int v; void unused(void) {';"
	      " seq -f 'v = %%g;' 3000; echo '}') >big.c");
	for (size_t i = 0; i < ARRAY_SIZE(builds); i++) {
		shell("cc -O2 -g %s -Wl,--gc-sections -I \"$TESTS/programs\" big.c &&"
		      " $HWPROF record -g ./a.out",
		      builds[i]);
		assert_between(share_of(folded(""), "host;middle;inner"), 0.8, 1);

		const char *rows = report_rows("-s srcline", "srcline", "samples");

		assert_true(text_starts_with(rows, "inlined.c:6="));
		assert_lacks(rows, "big.c");
	}
}

static void record_inlined(const char *flags)
{
	need_perf_events();
	build_program("inlined", flags);
	shell("$HWPROF record -g ./inlined");
}

static void assert_top_row(const char *arguments, const char *key, const char *expected)
{
	const char *rows = report_rows(arguments, key, "samples");

	assert_string_equal(until_test_ends(mem_copy(rows, strcspn(rows, "="))), expected);
}

TEST(options_choose_between_inlined_and_real_functions)
{
	record_inlined("-g");
	assert_top_row("-s sym", "sym", "host");
	assert_top_row("-s sym -g", "sym", "host");
	assert_top_row("-s sym --inline", "sym", "inner");
	assert_top_row("-s srcfile", "srcfile", "inlined.c");
	assert_top_row("-s srcline", "srcline", "inlined.c:6");
	assert_top_row("-s srcline --no-inline", "srcline", "inlined.c:17");
	assert_contains(report_rows("-s srcline", "srcline", "children"), "inlined.c:22=");

	assert_contains(shell("$HWPROF report -g").out, "middle (inlined)");
	assert_contains(shell("$HWPROF report --callers inner").out, "host");
	assert_contains(folded(""), "main;host;middle_[i];inner_[i] ");
	assert_contains(folded("-S host"), "inner_[i] ");
	assert_lacks(folded("--no-inline"), "_[i]");
}

TEST(missing_debug_data_is_reported_only_when_needed)
{
	record_inlined("");
	assert_top_row("-s srcline", "srcline", "[unknown]");
	assert_contains(shell("$HWPROF report -s srcline").err, "build it with -g");
	assert_lacks(shell("$HWPROF report").err, "debug data");
}

TEST(packages_and_supplements_survive_a_rebuild)
{
	static const char *const builds[][2] = {
		{ "-gdwarf-4 -gsplit-dwarf", "dwp -o inlined.dwp *.dwo && rm *.dwo" },
		{ "-g", "cp inlined twin && dwz -5 -m common inlined twin" },
		// Only strings are common.
		{ "-g",
		  "echo 'int inner; int main(void) { return inner; }' | cc -g -o twin -x c - && "
		  "dwz -5 -m common inlined twin" },
	};

	need_perf_events();
	need_program("dwp");
	need_program("dwz");
	for (size_t i = 0; i < ARRAY_SIZE(builds); i++) {
		build_program("inlined", builds[i][0]);
		shell("%s && $HWPROF record -g ./inlined && rm -f inlined* common", builds[i][1]);
		assert_between(share_of(folded(""), "host;middle;inner"), 0.8, 1);
	}
}

TEST(symfs_finds_a_moved_binary)
{
	record_inlined("-g");
	shell("mkdir -p \"root$PWD\" && mv inlined \"root$PWD\" && $HWPROF cache --clear");
	assert_contains(shell("$HWPROF report -s srcline").err, "not on this machine");
	assert_top_row("-s srcline --symfs root", "srcline", "inlined.c:6");
	assert_int_equal(try_shell("$HWPROF report -g --symfs nowhere").status, 2);
}

static void check_cxx_names(const char *compiler)
{
	need_perf_events();
	build_cxx(compiler, "", "app");
	shell("$HWPROF record -g ./app");

	const char *stacks = folded("");

	assert_contains(stacks, "outer::host;outer::(anonymous namespace)::Hidden::spin_[i]");
	assert_contains(stacks, "outer::host;outer::both<int>_[i]");
	assert_contains(stacks, "main;outer::both<int> ");
	assert_top_row("-s sym --inline", "sym", "outer::both<int>");
}

TEST(gcc_names_inlined_functions_as_real_ones)
{
	check_cxx_names("g++");
}

TEST(clang_names_inlined_functions_as_real_ones)
{
	check_cxx_names("clang++");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(libc_agrees_with_the_oracle),
		IN_SCRATCH(gcc_agrees_with_the_oracle),
		IN_SCRATCH(clang_agrees_with_the_oracle),
		IN_SCRATCH(split_units_agree_with_the_oracle),
		IN_SCRATCH(lto_agrees_with_the_oracle),
		IN_SCRATCH(rust_agrees_with_the_oracle),
		IN_SCRATCH(dwz_changes_nothing),
		IN_SCRATCH(standard_supplements_change_nothing),
		IN_SCRATCH(packages_agree_with_the_oracle),
		IN_SCRATCH(zstd_changes_nothing),
		IN_SCRATCH(discarded_code_leaves_the_lines_of_live_code),
		IN_SCRATCH(packages_and_supplements_survive_a_rebuild),
		IN_SCRATCH(options_choose_between_inlined_and_real_functions),
		IN_SCRATCH(missing_debug_data_is_reported_only_when_needed),
		IN_SCRATCH(symfs_finds_a_moved_binary),
		IN_SCRATCH(gcc_names_inlined_functions_as_real_ones),
		IN_SCRATCH(clang_names_inlined_functions_as_real_ones),
	};

	return RUN_TESTS(tests, argc, argv);
}
