// Names from C++ and Rust symbols, and the suffixes that compilers add.
#include "symbolize/demangle.h"
#include "tests/support/harness.h"

static const char *name_of(const char *symbol)
{
	return until_test_ends(demangle(symbol, DEMANGLE_NAME));
}

static const char *stem_of(const char *symbol)
{
	return until_test_ends(demangle_stem(symbol));
}

TEST(reads_cxx)
{
	assert_string_equal(name_of("_ZN4mill4turnIlEET_S1_"), "mill::turn<long>");
	assert_string_equal(name_of("_ZNK4mill5WheelIlLi3EEclEl"),
			    "mill::Wheel<long, 3>::operator()");
	assert_string_equal(name_of("_ZZ4mainENKUliE_clEi"), "main::{lambda(int)#1}::operator()");
	assert_string_equal(name_of("_Znwm@plt"), "operator new@plt");
	assert_string_equal(
		until_test_ends(demangle("_ZN4mill4turnIlEET_S1_", DEMANGLE_PARAMETERS)),
		"mill::turn<long>(long)");
}

TEST(reads_rust_without_hashes)
{
	assert_string_equal(name_of("_ZN3app5drive17h0f3a9c1b7d2e4856E"), "app::drive");
	assert_string_equal(
		name_of("_ZN40_$LT$app..Mill$u20$as$u20$app..Grind$GT$5grind17h0f3a9c1b7d2e4856E"),
		"<app::Mill as app::Grind>::grind");
	assert_string_equal(name_of("_RNvCs1234_3app5drive"), "app::drive");
}

TEST(copies_other_names)
{
	assert_string_equal(name_of("i"), "i");
	assert_string_equal(name_of("_Z"), "_Z");
	assert_string_equal(name_of("_Reset"), "_Reset");
}

TEST(refuses_names_that_expand_without_end)
{
	const char *symbol = "_Z1fI1AIiiE";

	cap_resources();
	// Each argument is the one before it, twice.
	for (const char *id = "123456789ABCDEFGHIJKLMNOPQRSTUVWXY"; *id; id++)
		symbol = until_test_ends(mem_printf("%sS0_IS%c_S%c_E", symbol, *id, *id));
	symbol = until_test_ends(mem_printf("%sEvv", symbol));
	assert_string_equal(name_of("_Z1fI1AIiiES0_IS1_S1_EEvv"),
			    "f<A<int, int>, A<A<int, int>, A<int, int> > >");
	assert_string_equal(name_of(symbol), symbol);
}

static const char *repeated(const char *text, size_t count)
{
	char *all = until_test_ends(mem_array(count + 1, strlen(text)));

	for (char *end = all; count--;)
		end = stpcpy(end, text);
	return all;
}

static const char *joined(const char *a, const char *b, const char *c)
{
	return until_test_ends(mem_printf("%s%s%s", a, b, c));
}

TEST(reads_long_symbols)
{
	const char *symbol =
		joined("_ZN", repeated("39a_namespace_with_a_name_of_39_character", 390), "1fEv");

	assert_string_equal(
		name_of(symbol),
		joined("", repeated("a_namespace_with_a_name_of_39_character::", 390), "f"));
}

TEST(refuses_names_that_would_take_all_stack_or_time)
{
	const char *empty_pack = "_Z1fIDp1BI1AIiiE";

	cap_resources();
	// The search for the pack visits each argument's two copies of the one before it.
	for (const char *id = "23456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *id; id++)
		empty_pack = until_test_ends(
			mem_printf("%sS1_IS%c_S%c_S%c_E", empty_pack, *id, *id, *id));

	const char *const symbols[] = {
		joined(empty_pack, "EE", "vv"),
		joined("_Z1fI", repeated("P", 16000), "iEvv"),
		joined("_Z1fI", repeated("J", 16000), ""),
		joined("_ZN1A", repeated("cvT_I", 3000), "iE"),
		joined("_Z1fI", repeated("1AIRT_E", 2300), "Evv"),
	};

	for (size_t i = 0; i < ARRAY_SIZE(symbols); i++)
		assert_string_equal(name_of(symbols[i]), symbols[i]);
}

TEST(treats_each_name_of_folded_code)
{
	assert_string_equal(name_of("_ZN1AorEi | _Z1fv | g"), "A::operator| | f | g");
	assert_string_equal(stem_of("f.isra.0 | g.isra.0.cold"), "f | g");
}

TEST(cuts_only_compiler_suffixes)
{
	assert_string_equal(stem_of("foo.constprop.0.isra.12.cold"), "foo");
	assert_string_equal(stem_of("_Z1fv.llvm.1234567890"), "_Z1fv");
	assert_string_equal(stem_of("main._omp_fn.0"), "main._omp_fn.0");
	assert_string_equal(stem_of("main.part"), "main.part");
	assert_string_equal(stem_of(".cold"), ".cold");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(reads_cxx),
		IN_SCRATCH(reads_rust_without_hashes),
		IN_SCRATCH(copies_other_names),
		IN_SCRATCH(refuses_names_that_expand_without_end),
		IN_SCRATCH(reads_long_symbols),
		IN_SCRATCH(refuses_names_that_would_take_all_stack_or_time),
		IN_SCRATCH(treats_each_name_of_folded_code),
		IN_SCRATCH(cuts_only_compiler_suffixes),
	};

	return RUN_TESTS(tests, argc, argv);
}
