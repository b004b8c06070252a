// Reading V8's heap, and what is believed of it when it has changed since a sample.
#include "base/clock.h"
#include "tests/support/harness.h"
#include "tests/support/v8_image.h"

#define AS_MADE "outer:2 outer:2 outer:2;inner:5 outer:2;inner:5"
#define AS_REPLACED "other:2 other:2 other:2;inner:5 other:2;inner:5"

static uint64_t now(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

TEST(each_tier_has_its_functions_and_lines)
{
	AUTO(v8_image_destroy) struct v8_image *image = v8_image_create();

	assert_string_equal(v8_image_frames(image, 1), AS_MADE);
}

TEST(an_overwritten_closure_proves_nothing)
{
	AUTO(v8_image_destroy) struct v8_image *image = v8_image_create();

	v8_image_overwrite_closure(image);
	assert_string_equal(v8_image_frames(image, 1), "? ? ? ?");
	// Machine code was seen before this one, but only a closure leads to bytecode's function.
	assert_string_equal(v8_image_frames(image, now()), "? ? outer:2;inner:5 outer:2;inner:5");
}

TEST(one_proof_serves_for_later_samples)
{
	AUTO(v8_image_destroy) struct v8_image *image = v8_image_create();

	v8_image_frames(image, 1);
	v8_image_overwrite_closure(image);
	assert_string_equal(v8_image_frames(image, 2), AS_MADE);
	assert_string_equal(v8_image_frames(image, now()), AS_MADE);
}

TEST(known_code_outlasts_the_process)
{
	AUTO(v8_image_destroy) struct v8_image *image = v8_image_create();

	v8_image_frames(image, 1);

	uint64_t last_sample = now();

	v8_image_exit(image);
	assert_string_equal(v8_image_frames(image, last_sample), AS_MADE);
}

TEST(a_sample_that_may_be_of_either_script_has_neither_name)
{
	AUTO(v8_image_destroy) struct v8_image *image = v8_image_create();

	v8_image_frames(image, 1);

	uint64_t between = now();

	v8_image_replace_script(image, "other");
	assert_string_equal(v8_image_frames(image, between), "? ? ? ?");
	assert_string_equal(v8_image_frames(image, now()), AS_REPLACED);
}

TEST(a_dead_function_is_not_taken_for_one_of_the_script_that_follows)
{
	AUTO(v8_image_destroy) struct v8_image *image = v8_image_create();

	v8_image_begin_script(image);
	v8_image_frames(image, 1);
	v8_image_finish_script(image, "other");
	assert_string_equal(v8_image_frames(image, now()), AS_REPLACED);
}

TEST(a_script_that_is_replaced_while_it_is_read_lends_no_name)
{
	unsigned reads = 0;

	for (;; reads++) {
		AUTO(v8_image_destroy) struct v8_image *image = v8_image_create();

		v8_image_replace_script_after(image, reads, "other");
		v8_image_frames(image, 1);
		if (v8_image_awaits_reads(image))
			break;
		// Once scripts are seen to be replaced, a new one's first sample has no name.
		assert_lacks(v8_image_frames(image, now()), "outer");
		assert_string_equal(v8_image_frames(image, now()), AS_REPLACED);
	}
	assert_true(reads > 50);
}

TEST(a_damaged_heap_is_read_safely)
{
	uint64_t seed = 1;
	unsigned changed = 0;

	cap_resources();
	for (int round = 0; round < 3000; round++) {
		AUTO(v8_image_destroy) struct v8_image *image = v8_image_create();
		uint64_t changes[] = { random_next(&seed), random_next(&seed) };

		v8_image_damage(image, (struct bytes){ (uint8_t *)changes, 3 + round % 13 });
		changed += strcmp(v8_image_frames(image, 1), AS_MADE) != 0;
	}
	assert_between(changed, 300, 2999);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_tier_has_its_functions_and_lines),
		cmocka_unit_test(an_overwritten_closure_proves_nothing),
		cmocka_unit_test(one_proof_serves_for_later_samples),
		cmocka_unit_test(known_code_outlasts_the_process),
		cmocka_unit_test(a_sample_that_may_be_of_either_script_has_neither_name),
		cmocka_unit_test(a_dead_function_is_not_taken_for_one_of_the_script_that_follows),
		cmocka_unit_test(a_script_that_is_replaced_while_it_is_read_lends_no_name),
		IN_SCRATCH(a_damaged_heap_is_read_safely),
	};

	return RUN_TESTS(tests, argc, argv);
}
