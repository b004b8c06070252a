// Functions that share their code, and the aliases that only look as if they did.
#include "base/text.h"
#include "symbolize/binary.h"
#include "symbolize/folded_name.h"
#include "tests/support/sketch.h"
#include "tests/support/stacks.h"

#define BY_COMPILER "-DLINKAGE=static "
#define BY_LINKER "-fno-ipa-icf -ffunction-sections -Wl,--icf=all -fuse-ld="

static const char *name_of(const char *path, const char *symbol)
{
	uint64_t address = strtoull(shell("nm %s | grep ' %s$'", path, symbol).out, NULL, 16);
	AUTO(binary_destroy)
	struct binary *binary = binary_create(elf_file_try_open(path, ELF_MAY_CHANGE),
					      &(struct debug_search){ .path = path });
	struct function function;

	assert_true(binary_find_function(binary, address, &function));
	return until_test_ends(mem_strdup(function.name));
}

static void check_folded(const char *flags)
{
	build_program("folded", flags);
	assert_string_equal(name_of("folded", "second"), "first | second");
	assert_string_equal(name_of("folded", "single_too"), "single");
}

TEST(gcc_folds)
{
	check_folded(BY_COMPILER);
	check_folded(BY_COMPILER "-g");
	check_folded(BY_COMPILER "-fPIC -shared -fvisibility=hidden");
	build_program("folded", BY_COMPILER "-flto");
	assert_string_equal(name_of("folded", "second"), "first | second");
}

TEST(linkers_fold)
{
	need_program("ld.lld");
	need_program("ld.gold");
	need_program("mold");
	check_folded("-g " BY_LINKER "gold");
	check_folded("-g " BY_LINKER "lld");
	check_folded("-g " BY_LINKER "mold");
	build_program("folded", BY_LINKER "lld");
	assert_string_equal(name_of("folded", "second"), "first | second");
}

TEST(a_function_without_debug_data_is_no_alias)
{
	need_program("ld.lld");
	shell("for name in a b; do echo \"int $name(int x) { return x * 7; }\" >$name.c; done &&"
	      " echo 'int main(void) { return 0; }' >>a.c && cc -O2 -ffunction-sections -c b.c &&"
	      " cc -O2 -g " BY_LINKER "lld -o app a.c b.o");
	assert_string_equal(name_of("app", "b"), "a | b");
}

TEST(constructor_variants_and_versions_are_aliases)
{
	need_program("c++");
	need_program("ld.lld");
	shell("echo 'struct A { A(); ~A(); int x; }; A::A() : x(1) {} A::~A() { __builtin_trap(); }"
	      " extern \"C\" int f_2() { return 2; } asm(\".symver f_2,f@@V2\");"
	      " extern \"C\" int f_1() { return 1; } asm(\".symver f_1,f@V1\");' >a.cpp &&"
	      " echo 'V1 {}; V2 {};' >versions && c++ -O2 -fPIC -shared -fuse-ld=lld"
	      " -Wl,--version-script=versions -o library a.cpp");
	assert_false(name_is_folded(name_of("library", "_ZN1AC2Ev")));
	assert_false(name_is_folded(name_of("library", "_ZN1AD2Ev")));
	assert_false(name_is_folded(name_of("library", "f_2")));
	assert_false(name_is_folded(name_of("library", "f_1")));
}

TEST(a_cold_part_has_the_names_of_its_function)
{
	skip_unless("test $(uname -m) = x86_64", "x86_64");
	shell("(echo '__attribute__((cold)) void rare(int);'; for name in a b; do echo"
	      " \"static __attribute__((noinline)) int $name(int *p) { if (*p) { rare(1); "
	      "rare(*p); }"
	      " return p[1]; }\"; done; echo 'int f(int *p) { return a(p) + b(p + 1); }') |"
	      " cc -O2 -fno-ipa-sra -fPIC -shared -o library -x c -");
	assert_string_equal(name_of("library", "[ab].cold"), "a | b.cold");
}

TEST(a_long_list_is_shortened)
{
	assert_string_equal(until_test_ends(folded_name_shorten("a | b | a | c")), "a | b | c");
	assert_string_equal(until_test_ends(folded_name_shorten("a | b | c | d")),
			    "a | b | 2 more");
}

TEST(reports_claim_neither_function)
{
	need_perf_events();
	need_program("ld.gold");
	build_program("folded", "-g " BY_LINKER "gold");
	shell("$HWPROF record -g ./folded");
	assert_between(share_of(folded(""), "main;first | second"), 0.8, 1);
	assert_lacks(folded(""), "step_of");
	assert_true(
		text_starts_with(report_rows("-s srcline", "srcline", "samples"), "[unknown]="));
	assert_lacks(shell("$HWPROF report -s srcline").err, "debug data");
	assert_contains(folded("-S first"), "first | second");
	assert_contains(folded("--focus ^second$"), "first | second");
}

TEST(diff_finds_folded_code_by_any_name)
{
	need_perf_events();
	build_program("folded", BY_COMPILER "-fno-ipa-icf");
	shell("$HWPROF record -o before.data ./folded");
	build_program("folded", BY_COMPILER);
	shell("$HWPROF record -o after.data ./folded");

	const char *rows =
		shell("$HWPROF diff --format csv before.data after.data | grep second").out;

	assert_contains(rows, "first | second");
	assert_string_equal(strchr(rows, '\n'), "\n");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(gcc_folds),
		IN_SCRATCH(linkers_fold),
		IN_SCRATCH(a_function_without_debug_data_is_no_alias),
		IN_SCRATCH(constructor_variants_and_versions_are_aliases),
		IN_SCRATCH(a_cold_part_has_the_names_of_its_function),
		IN_SCRATCH(a_long_list_is_shortened),
		IN_SCRATCH(reports_claim_neither_function),
		IN_SCRATCH(diff_finds_folded_code_by_any_name),
	};

	return RUN_TESTS(tests, argc, argv);
}
