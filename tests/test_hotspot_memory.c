// The readers of a JVM's memory, on a made-up JVM: when it changes, exits, or holds nonsense.
#include "base/clock.h"
#include "runtimes/hotspot/names.h"
#include "tests/support/harness.h"
#include "tests/support/jvm_image.h"

#define STACK_OF(class) "call_stub;" class ".main:10;" class ".outer:20;" class ".inner:31"

static uint64_t now(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

static void assert_and_free(char *text, const char *expected)
{
	assert_string_equal(until_test_ends(text), expected);
}

TEST(names_are_those_of_the_source)
{
	assert_and_free(java_method_name("com/shop/Cart$Item", "<init>"),
			"com.shop.Cart$Item.<init>");
	assert_and_free(java_method_name("a/Main$$Lambda$14+0x0000000800c01000", "run"),
			"a.Main$$Lambda.run");
	assert_and_free(java_method_name("java/lang/invoke/LambdaForm$MH+0x00007f00", "invoke"),
			"java.lang.invoke.LambdaForm$MH.invoke");
	assert_and_free(java_method_declaration("a/B", "f", "(I[[Ljava/lang/String;Z)[J"),
			"long[] a.B.f(int, java.lang.String[][], boolean)");
	assert_and_free(java_source_path("com/shop/Cart$Item", "Cart.java"), "com/shop/Cart.java");
	assert_and_free(java_source_path("com/shop/Cart", ""), "");
}

// The code after a call may be that of a branch which never enters the inlined method.
TEST(a_call_that_was_jumped_over_lends_no_frames)
{
	AUTO(jvm_image_destroy) struct jvm_image *image = jvm_image_create(17, &arch_x86_64);

	jvm_image_skip_call(image, true);
	assert_string_equal(jvm_image_stack(image, now()),
			    "call_stub;shop.Main.main:10;shop.Main.outer");
	jvm_image_skip_call(image, false);
	assert_string_equal(jvm_image_stack(image, now()),
			    "call_stub;shop.Main.main:10;shop.Main.outer");
}

TEST(a_sample_from_before_a_class_was_replaced_has_no_names)
{
	for (unsigned version = 17; version <= 25; version += 8) {
		AUTO(jvm_image_destroy)
		struct jvm_image *image = jvm_image_create(version, &arch_x86_64);

		assert_string_equal(jvm_image_stack(image, now()), STACK_OF("shop.Main"));

		uint64_t before = now();

		jvm_image_replace_class(image, "Other");
		assert_string_equal(jvm_image_stack(image, before), "call_stub;?;?");
		assert_string_equal(jvm_image_stack(image, now()), STACK_OF("Other"));
	}
}

TEST(a_class_that_came_back_lends_no_name)
{
	AUTO(jvm_image_destroy) struct jvm_image *image = jvm_image_create(17, &arch_x86_64);

	jvm_image_stack(image, now());
	// The JVM is read during the first collection, which then looks like an earlier one.
	jvm_image_start_collection(image);
	jvm_image_stack(image, now());
	jvm_image_replace_class(image, "Other");

	uint64_t meanwhile = now();

	jvm_image_replace_class(image, "shop/Main");
	assert_string_equal(jvm_image_stack(image, meanwhile), "call_stub;?;?");
}

TEST(what_was_read_outlasts_the_jvm)
{
	AUTO(jvm_image_destroy) struct jvm_image *image = jvm_image_create(17, &arch_x86_64);

	jvm_image_stack(image, now());
	jvm_image_exit(image);
	assert_string_equal(jvm_image_stack(image, now()), STACK_OF("shop.Main"));
}

TEST(damaged_memory_does_no_harm)
{
	uint64_t seed = 1;
	unsigned intact = 0, rounds = 1000;

	cap_resources();
	for (unsigned i = 0; i < rounds; i++) {
		AUTO(jvm_image_destroy)
		struct jvm_image *image = jvm_image_create(i % 2 ? 17 : 25, &arch_x86_64);
		uint64_t changes[3] = { random_next(&seed), random_next(&seed),
					random_next(&seed) };

		jvm_image_damage(image, (struct bytes){ (uint8_t *)changes, sizeof(changes) });
		intact += strcmp(jvm_image_stack(image, now()), STACK_OF("shop.Main")) == 0;
	}
	assert_in_range(intact, 1, rounds / 2); // So the damage was to what is read.
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(names_are_those_of_the_source),
		IN_SCRATCH(a_call_that_was_jumped_over_lends_no_frames),
		IN_SCRATCH(a_sample_from_before_a_class_was_replaced_has_no_names),
		IN_SCRATCH(a_class_that_came_back_lends_no_name),
		IN_SCRATCH(what_was_read_outlasts_the_jvm),
		IN_SCRATCH(damaged_memory_does_no_harm),
	};

	return RUN_TESTS(tests, argc, argv);
}
