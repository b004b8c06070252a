// The containers, the cursor, and the text and file helpers.

#include <errno.h>
#include <fcntl.h>
#include <gnu/lib-names.h>
#include <inttypes.h>
#include <math.h>

#include "base/cursor.h"
#include "base/file.h"
#include "base/library.h"
#include "base/parse.h"
#include "base/strings.h"
#include "base/suggest.h"
#include "base/text.h"
#include "base/units.h"
#include "tests/support/harness.h"

#define LITERAL(text) ((struct bytes){ (const uint8_t *)(text), sizeof(text) - 1 })

struct entry {
	uint64_t key;
	uint32_t value;
};

static int compare_entries(const void *a, const void *b)
{
	return COMPARE(((const struct entry *)a)->key, ((const struct entry *)b)->key);
}

static void assert_owned_text(char *text, const char *expected)
{
	assert_string_equal(until_test_ends(text), expected);
}

TEST(a_vector_grows_sorts_and_searches)
{
	SCOPED(vector_free) VECTOR(struct entry) entries = { 0 };
	const typeof(entries) *view = &entries;
	uint64_t expected = 0;

	assert_int_equal(vector_count_up_to(&entries, key, 5), 0);
	for (uint64_t i = 1000; i; i--)
		assert_int_equal(vector_push(&entries, (struct entry){ .key = 2 * i })->key, 2 * i);
	vector_sort(&entries, compare_entries);
	vector_each (entry, view) {
		expected += 2;
		assert_int_equal(entry->key, expected);
	}
	assert_int_equal(expected, 2000);
	for (uint64_t key = 0; key <= 2001; key++)
		assert_int_equal(vector_count_up_to(&entries, key, key), key / 2);
}

TEST(new_vector_slots_are_zero_even_in_used_memory)
{
	SCOPED(vector_free) VECTOR(int) numbers = { 0 };

	*vector_slot(&numbers, 3) = 7;
	vector_resize(&numbers, 1);
	assert_int_equal(*vector_slot(&numbers, 3), 0);
	assert_int_equal(numbers.count, 4);
	// The value is read before growth moves it.
	vector_push(&numbers, 9);
	while (numbers.count < 100)
		vector_push(&numbers, *vector_last(&numbers));
	assert_int_equal(*vector_last(&numbers), 9);
}

TEST(interned_keys_keep_dense_ids)
{
	SCOPED(intern_free) INTERN(struct entry) table = { 0 };

	assert_int_equal(intern_find(&table, 0), INTERN_NONE);
	for (uint64_t i = 0; i < 50000; i++) {
		assert_int_equal(intern_id(&table, i << 32), i);
		intern_item(&table, i / 2 << 32)->value++;
	}
	for (uint64_t i = 0; i < 50000; i++) {
		assert_int_equal(intern_find(&table, i << 32), i);
		assert_int_equal(intern_find(&table, i << 32 | 1), INTERN_NONE);
		assert_int_equal(table.items[i].value, i < 25000 ? 2 : 0);
	}
}

TEST(pooled_strings_are_shared_and_never_move)
{
	SCOPED(strings_free) struct strings pool = { 0 };
	uint32_t id = strings_add(&pool, "a"), binary = strings_add_bytes(&pool, LITERAL("a\0b"));
	const char *text = strings_text(&pool, id);

	for (unsigned i = 0; i < 1000; i++)
		assert_int_equal(strings_add(&pool, units_count(i).text), binary + 1 + i);
	assert_int_equal(strings_add(&pool, "a"), id);
	assert_ptr_equal(strings_text(&pool, id), text);
	assert_true(bytes_equal(strings_bytes(&pool, binary), LITERAL("a\0b")));
	assert_int_equal(strings_add(&pool, ""), 0);
	assert_string_equal(strings_text(&pool, 0), "");
}

TEST(a_cursor_reads_what_a_buffer_wrote)
{
	SCOPED(vector_free) byte_buffer buffer = { 0 };

	buffer_le16(&buffer, 0x0102);
	buffer_le32(&buffer, 0x03040506);
	buffer_varint(&buffer, 300);
	assert_owned_text(bytes_to_hex(buffer_bytes(&buffer)), "020106050403ac02");
	for (unsigned shift = 0; shift < 64; shift++)
		buffer_varint(&buffer, UINT64_MAX >> shift);
	buffer_append(&buffer, "end", 4);
	struct cursor cursor = cursor_over(buffer_bytes(&buffer));

	assert_int_equal(cursor_le64(&cursor), 0x02ac030405060102);
	for (unsigned shift = 0; shift < 64; shift++)
		assert_int_equal(cursor_varint(&cursor), UINT64_MAX >> shift);
	assert_string_equal(cursor_string(&cursor), "end");
	assert_int_equal(cursor_left(&cursor), 0);
	assert_false(cursor.overrun);
}

TEST(an_overrun_sticks)
{
	const struct cursor fresh = cursor_over(LITERAL("\x81\x82\x83"));
	struct cursor cursors[] = { fresh, fresh, fresh, fresh };

	assert_int_equal(cursor_le32(&cursors[0]), 0);
	assert_int_equal(cursor_varint(&cursors[1]), 0);
	assert_string_equal(cursor_string(&cursors[2]), "");
	assert_null(cursor_array(&cursors[3], UINT64_C(1) << 63, 2).data);
	for (size_t i = 0; i < ARRAY_SIZE(cursors); i++) {
		assert_true(cursors[i].overrun);
		assert_int_equal(cursor_u8(&cursors[i]), 0);
	}
}

TEST(printable_text_is_valid_and_inert)
{
	static const char *const cases[][2] = {
		{ "größe € 😀", "größe € 😀" },
		{ "\033[2J\n\x7f", "\\x1b[2J\\x0a\\x7f" },
		{ "\xc2\x9b", "\\xc2\\x9b" }, // CSI as one character.
		{ "\xe2\x80\xa8", "\\xe2\\x80\\xa8" }, // A line separator.
		{ "\xc0\xaf", "\\xc0\\xaf" }, // Overlong.
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80" }, // A surrogate.
		{ "\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80" }, // Beyond Unicode.
		{ "\xe2\x82", "\\xe2\\x82" }, // Cut short.
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_owned_text(text_printable(cases[i][0]), cases[i][1]);
	assert_true(text_starts_with("libc.so", "lib") && text_ends_with("libc.so", ".so"));
	assert_false(text_starts_with("li", "lib") || text_ends_with("so", ".so"));
}

TEST(a_shell_splits_a_command_line_as_it_was)
{
	const char *line = until_test_ends(text_command_line(LITERAL("a b\0\0it's\0$x*\0-o\0")));

	assert_string_equal(shell("printf '<%%s>' %s", line).out, "<a b><><it's><$x*><-o>");
	assert_owned_text(text_command_line(LITERAL("ls\0-l")), "ls -l");
}

TEST(quantities_round_into_the_right_unit)
{
	assert_string_equal(units_count(999).text, "999");
	assert_string_equal(units_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
	assert_string_equal(units_duration(999).text, "999 ns");
	assert_string_equal(units_duration(999999).text, "1.00 ms");
	assert_string_equal(units_duration(9996000).text, "10.0 ms");
	assert_string_equal(units_duration(3.6e12).text, "3600 s");
	assert_string_equal(units_size(1023).text, "1023 B");
	assert_string_equal(units_size(1536).text, "1.50 KiB");
	assert_string_equal(units_share(0, 0).text, "0%");
	assert_string_equal(units_share(1, 100000).text, "<0.1%");
	assert_string_equal(units_share(99999, 100000).text, "99.9%");
	assert_string_equal(units_share(5, 5).text, "100%");
}

static struct error *complaint_about(const char *typed)
{
	static const char *const words[] = { "record", "report", "info", "cache-misses" };
	struct suggestion nearest = { .typed = typed };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		suggestion_offer(&nearest, words[i]);
	return suggestion_error(&nearest, "word", "no idea");
}

TEST(sizes_are_parsed_whole_and_never_wrap)
{
	static const char *const malformed[] = {
		"", "K", "-1", " 1", "1 K", "1KK", "1X", "8589934592G", "99999999999999999999",
	};
	uint64_t size, seed = 1;

	for (size_t i = 0; i < ARRAY_SIZE(malformed); i++)
		assert_false(parse_size(malformed[i], &size));
	for (int i = 0; i < 1000; i++) {
		uint64_t number = random_next(&seed) >> random_next(&seed) % 64;
		unsigned power = i % 4;
		AUTO(free) char *text = mem_printf("%" PRIu64 "%c", number, "BKMGbkmg"[i % 8]);
		bool fits = number <= (uint64_t)INT64_MAX >> 10 * power;

		assert_int_equal(parse_size(text, &size), fits);
		if (fits)
			assert_int_equal(size, number << 10 * power);
	}
	assert_true(parse_size("0", &size));
	assert_int_equal(size, 0);
	assert_false(parse_count("1K", &size));
}

#define MATH_FUNCTIONS(F) F(floor) F(ceil)
#define MIXED_FUNCTIONS(F) F(floor) F(scratch_enter)
DEFINE_LIBRARY(math, LIBM_SO, MATH_FUNCTIONS);
DEFINE_LIBRARY(incomplete, LIBM_SO, MIXED_FUNCTIONS);
DEFINE_LIBRARY(absent, "libhwprof-absent.so", MATH_FUNCTIONS);

TEST(a_library_loads_whole_or_not_at_all)
{
	struct math math;
	struct incomplete incomplete;

	assert_no_error(math_load(&math));
	assert_true(math.floor(1.5) == 1 && math.ceil(1.5) == 2);
	library_unload(math.handle);
	assert_error(incomplete_load(&incomplete), "has no function scratch_enter");
	assert_null(incomplete.handle);
	assert_error(absent_load(&(struct absent){ 0 }), "libhwprof-absent.so");
}

TEST(only_near_words_are_suggested)
{
	assert_error(complaint_about("reprot"), "unknown word 'reprot'; did you mean 'report'?");
	assert_error(complaint_about("INFO"), "'info'?");
	assert_error(complaint_about("misses"), "'cache-misses'?");
	assert_error(complaint_about("zebra"), "no idea");
	assert_error(complaint_about(until_test_ends(mem_printf("%0200d", 0))), "no idea");
}

TEST(errors_gather_context_and_advice)
{
	struct error *err = error_advise(error_wrap(error_system(ENOENT, "b"), "a"), "c");

	assert_int_equal(err->code, ENOENT);
	assert_error(err, "a: b: No such file or directory; c");
	assert_null(error_advise(error_wrap(NULL, "a"), "c"));
}

TEST(files_are_read_up_to_a_limit)
{
	SCOPED(vector_free) byte_buffer content = { 0 };

	shell("seq 42 40000 >numbers; echo none >word");
	assert_no_error(file_read("numbers", 100000, &content));
	assert_int_equal(content.count, 100000);
	assert_memory_equal(content.items, shell("cat numbers").out, content.count);
	assert_owned_text(file_read_line("numbers"), "42");
	assert_int_equal(file_read_number("numbers", -1), 42);
	assert_int_equal(file_read_number("word", -1), -1);
	assert_int_equal(file_read_number("missing", -1), -1);
	assert_error(file_read("missing", 1, &content), "cannot open missing: No such file");
}

TEST(only_regular_files_are_opened)
{
	shell("mkfifo fifo; touch file; ln -s file link");
	SCOPED(fd_close) int followed = file_open_regular("link", 0);

	assert_true(followed >= 0);
	assert_int_equal(file_open_regular("link", O_NOFOLLOW), -1);
	assert_int_equal(file_open_regular("fifo", 0), -1);
	assert_int_equal(file_open_regular("/dev/null", 0), -1);
	assert_int_equal(file_open_regular(".", 0), -1);
	assert_int_equal(errno, EISDIR);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(a_vector_grows_sorts_and_searches),
		IN_SCRATCH(new_vector_slots_are_zero_even_in_used_memory),
		IN_SCRATCH(interned_keys_keep_dense_ids),
		IN_SCRATCH(pooled_strings_are_shared_and_never_move),
		IN_SCRATCH(a_cursor_reads_what_a_buffer_wrote),
		IN_SCRATCH(an_overrun_sticks),
		IN_SCRATCH(printable_text_is_valid_and_inert),
		IN_SCRATCH(a_shell_splits_a_command_line_as_it_was),
		IN_SCRATCH(quantities_round_into_the_right_unit),
		IN_SCRATCH(sizes_are_parsed_whole_and_never_wrap),
		IN_SCRATCH(a_library_loads_whole_or_not_at_all),
		IN_SCRATCH(only_near_words_are_suggested),
		IN_SCRATCH(errors_gather_context_and_advice),
		IN_SCRATCH(files_are_read_up_to_a_limit),
		IN_SCRATCH(only_regular_files_are_opened),
	};

	return RUN_TESTS(tests, argc, argv);
}
