// The analysis of instructions without running them: against the C library's unwind data, and on
// small functions and random bytes. tests/test_unwind.c checks it on running code.
#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <sys/param.h>

#include "tests/support/harness.h"
#include "tests/support/stacks.h"
#include "tests/support/tracee.h"
#include "unwind/analysis/analysis.h"
#include "unwind/code_cache.h"

enum {
	FUNCTION_STRIDE = 16,
	CODE_START = 0x1000,
};

struct library {
	struct binary *binary;
	struct rules *rules;
};

static struct library library_of(struct elf_file *file)
{
	struct binary *binary = binary_create(file, &(struct debug_search){ .path = "" });

	return (struct library){ binary, rules_create(binary, &ARCH_NATIVE) };
}

static void library_close(struct library *library)
{
	rules_destroy(library->rules);
	binary_destroy(library->binary);
}

static const char *c_library_path(void)
{
	Dl_info info;

	assert_true(dladdr(gnu_get_libc_version(), &info));
	return info.dli_fname;
}

struct tally {
	size_t asked, same, different;
};

static void compare_rules(struct rules *known, struct rules *hidden, uint64_t return_address,
			  struct tally *tally)
{
	const struct rule *truth = rules_find(known, return_address, true);
	const struct rule *found = rules_analyze(hidden, return_address, true);

	if (truth->kind != RULE_OFFSETS || truth->cfa_register != ARCH_NATIVE.sp)
		return;
	tally->asked++;
	if (!found || !value_is_related(found->derived->sp, value_of_register(ARCH_NATIVE.sp)))
		return;
	if (found->derived->sp.offset == truth->cfa_offset) {
		tally->same++;
	} else {
		tally->different++;
		print_message("different at %#zx\n", (size_t)return_address);
	}
}

// This includes the calls that a test would never get to, and those that do not return.
TEST(frame_sizes_at_calls_are_those_of_the_unwind_data)
{
	SCOPED(library_close)
	struct library known = library_of(elf_file_try_open(c_library_path(), ELF_STAYS));
	SCOPED(library_close)
	struct library hidden = library_of(elf_without_unwind_data(c_library_path()));
	SCOPED(vector_free) unwind_entry_list entries = { 0 };
	SCOPED(code_cache_clear) struct code_cache code = { .file = known.binary->file };
	SCOPED(listing_deinit)
	struct listing listing = { &ARCH_NATIVE, .read = code_cache_read, .context = &code };
	struct tally tally = { 0 };

	unwind_entries_read(known.binary->file, &entries);
	for (size_t i = 0; i < entries.count; i += FUNCTION_STRIDE) {
		assert_true(listing_begin(&listing, SIZE_MAX));
		for (uint64_t address = entries.items[i].start; address < entries.items[i].end;) {
			struct instruction instruction = listing_at(&listing, address);

			address += instruction.size;
			if (instruction.flow == FLOW_CALL)
				compare_rules(known.rules, hidden.rules, address, &tally);
		}
	}
	assert_true(tally.asked > 200);
	assert_int_equal(tally.different, 0);
	assert_between((double)tally.same / tally.asked, 0.8, 1);
}

TEST(function_boundaries_are_the_compilers_in_any_order)
{
	SCOPED(library_close)
	struct library known = library_of(elf_file_try_open(c_library_path(), ELF_STAYS));
	SCOPED(library_close)
	struct library upwards = library_of(elf_without_unwind_data(c_library_path()));
	SCOPED(library_close)
	struct library downwards = library_of(elf_without_unwind_data(c_library_path()));
	SCOPED(vector_free) unwind_entry_list entries = { 0 };
	SCOPED(vector_free) VECTOR(struct function) found = { 0 };
	struct function function;
	size_t right = 0;

	unwind_entries_read(known.binary->file, &entries);
	for (size_t i = 0; i < entries.count; i += FUNCTION_STRIDE / 4) {
		const struct unwind_entry *entry = &entries.items[i];

		if (binary_find_function(upwards.binary, entry->end - 1, &function) ||
		    !rules_find_function(upwards.rules, entry->end - 1, &function))
			continue;
		assert_in_range(entry->end - 1, function.start, function.start + function.size - 1);
		vector_push(&found, function);
		right += function.start == entry->start;
	}
	for (size_t i = found.count; i--;) {
		assert_true(rules_find_function(downwards.rules, found.items[i].start, &function));
		assert_memory_equal(&function, &found.items[i], sizeof(function));
	}
	assert_true(found.count > 100);
	assert_between((double)right / found.count, 0.75, 1);
}

static size_t read_code(void *context, uint64_t address, void *out, size_t size)
{
	const struct bytes *code = context;
	uint64_t at = address - CODE_START;

	if (at >= code->size)
		return 0;
	size = MIN(size, code->size - at);
	memcpy(out, code->data + at, size);
	return size;
}

#define CODE(literal) ((struct bytes){ (const uint8_t *)(literal), sizeof(literal) - 1 })

static struct flow_graph graph_of(const struct arch *arch, struct bytes *code)
{
	return (struct flow_graph){ .listing = { arch, .read = read_code, .context = code } };
}

// At an offset into a function, or with an offset of 0, in code whose start is not known.
static struct paths_result derive(const struct arch *arch, struct bytes code, size_t offset)
{
	SCOPED(flow_deinit) struct flow_graph graph = graph_of(arch, &code);

	return analysis_derive(&graph, offset ? CODE_START : 0, CODE_START + offset, false);
}

TEST(paths_that_disagree_give_no_rule)
{
	// jz 1f; pop %rax; 1: ret
	assert_int_equal(derive(&arch_x86_64, CODE("\x74\x01\x58\xc3"), 0).verdict, PATHS_DISAGREE);
	// 1: pop %rax; jnz 1b; ret
	assert_int_equal(derive(&arch_x86_64, CODE("\x58\x75\xfd\xc3"), 0).verdict, PATHS_DISAGREE);
}

TEST(code_that_never_returns_is_followed_from_its_start)
{
	// push %rbx; sub $32, %rsp; 1: jmp 1b
	struct paths_result result = derive(&arch_x86_64, CODE("\x53\x48\x83\xec\x20\xeb\xfe"), 5);

	assert_int_equal(result.verdict, PATHS_AGREE);
	assert_int_equal(result.rule.sp.offset, 48);
	// str x30, [sp, #-32]!; 1: b 1b
	result = derive(&arch_aarch64, CODE("\xfe\x0f\x1e\xf8\x00\x00\x00\x14"), 4);
	assert_int_equal(result.verdict, PATHS_AGREE);
	assert_int_equal(result.rule.sp.offset, 32);
}

TEST(a_call_that_does_not_return_lends_no_frame_from_the_next_function)
{
	// push %rbx; call *%rax; then another function: ret
	struct paths_result result = derive(&arch_x86_64, CODE("\x53\xff\xd0\xc3"), 1);

	assert_int_equal(result.verdict, PATHS_AGREE);
	assert_int_equal(result.rule.sp.offset, 16);
}

TEST(a_frame_pointer_counts_only_once_it_is_set)
{
	// push %rbp; mov %rsp, %rbp; nop; pop %rbp; ret
	struct bytes code = CODE("\x55\x48\x89\xe5\x90\x5d\xc3");

	assert_true(derive(&arch_x86_64, code, 1).rule.lacks_frame_pointer);
	assert_false(derive(&arch_x86_64, code, 4).rule.lacks_frame_pointer);
}

TEST(a_caller_must_be_able_to_reach_the_code)
{
	// nop; nop; call 1f; ret; 1: jmp 2f; nop; nop; 2: ret
	struct bytes code = CODE("\x90\x90\xe8\x01\x00\x00\x00\xc3\xeb\x02\x90\x90\xc3");
	SCOPED(flow_deinit) struct flow_graph graph = graph_of(&arch_x86_64, &code);

	assert_true(analysis_call_may_reach(&graph, CODE_START + 7, CODE_START + 12));
	assert_false(analysis_call_may_reach(&graph, CODE_START + 7, CODE_START + 11));
	assert_false(analysis_call_may_reach(&graph, CODE_START + 7, 0));
}

// Damaged code keeps enough of its shape to get far into the analysis, as random bytes do not.
TEST(damaged_code_is_analysed_within_bounds)
{
	SCOPED(library_close)
	struct library damaged = library_of(elf_without_unwind_data(c_library_path()));
	struct elf_file *file = damaged.binary->file;
	uint64_t seed = 1;
	size_t rules = 0;
	GElf_Shdr text;

	cap_resources();
	assert_non_null(elf_file_section(file, ".text", &text));
	for (size_t i = 0; i < text.sh_size / 32; i++)
		file->image.items[text.sh_offset + random_next(&seed) % text.sh_size] =
			random_next(&seed);
	for (int i = 0; i < 1000; i++) {
		uint64_t address =
			text.sh_addr + (random_next(&seed) % text.sh_size & ~UINT64_C(3));
		struct function function;

		rules += rules_analyze(damaged.rules, address, i % 2) != NULL;
		rules_call_may_reach(damaged.rules, address, text.sh_addr);
		if (rules_find_function(damaged.rules, address, &function))
			assert_true(address - function.start < function.size);
	}
	assert_in_range(rules, 1, 999);
}

// The layout of programs/large_gap.S.
enum {
	GAP_START = 16 << 20,
	GAP_CALLER = GAP_START + (1 << 20),
	GAP_CALLEE = GAP_CALLER + 64,
	GAP_BORDER = GAP_CALLER + (32 << 10),
	GAP_FRAME_SIZE = 32,
};

static struct library library_with_gap(int mebibytes)
{
	shell("cc -nostdlib -static -s -Wl,-Ttext=%#x -DMEBIBYTES=%d -o gap "
	      "\"$TESTS/programs/large_gap.S\"",
	      GAP_START, mebibytes);
	return library_of(elf_file_try_open("gap", ELF_STAYS));
}

struct gap_search {
	size_t region_size, bytes_read_for_callers;
	bool has_found_caller;
};

struct counting_reader {
	struct elf_file *file;
	size_t bytes;
};

static size_t read_and_count(void *context, uint64_t address, void *out, size_t size)
{
	struct counting_reader *reader = context;

	reader->bytes += size;
	return elf_file_read(reader->file, address, out, size);
}

static struct gap_search search_gap(int mebibytes)
{
	SCOPED(library_close) struct library library = library_with_gap(mebibytes);
	struct counting_reader reader = { .file = library.binary->file };
	SCOPED(flow_deinit)
	struct flow_graph graph = { .listing = { &ARCH_NATIVE, library.binary,
						 .read = read_and_count, .context = &reader } };
	struct gap_search search;

	assert_true(listing_begin(&graph.listing, SIZE_MAX));
	search.has_found_caller = regions_have_call_to(&graph.regions, &graph.listing, GAP_CALLEE);
	search.bytes_read_for_callers = reader.bytes;

	const struct region *region = regions_find(&graph.regions, &graph.listing, GAP_CALLEE);

	assert_non_null(region);
	assert_int_equal(region->key, GAP_CALLER);
	search.region_size = region->end - region->key;
	assert_int_equal(reader.bytes, search.region_size);
	return search;
}

TEST(less_is_decoded_in_a_large_gap_in_the_unwind_data)
{
	struct gap_search usual = search_gap(15), large = search_gap(17);

	assert_int_equal(usual.region_size, 1 << 20);
	assert_true(usual.has_found_caller);
	assert_int_equal(large.region_size, 32 << 10);
	assert_int_equal(large.bytes_read_for_callers, 0);
	assert_false(large.has_found_caller);
}

TEST(a_border_between_regions_divides_a_function_but_not_its_frame)
{
	SCOPED(library_close) struct library library = library_with_gap(17);
	struct function function;

	assert_true(rules_find_function(library.rules, GAP_BORDER - 1, &function));
	assert_int_equal(function.start, GAP_CALLEE);
	assert_int_equal(function.start + function.size, GAP_BORDER);
	assert_true(rules_find_function(library.rules, GAP_BORDER, &function));
	assert_int_equal(function.start, GAP_BORDER);
	for (uint64_t address = GAP_BORDER - 4; address <= GAP_BORDER; address += 4) {
		const struct rule *rule = rules_analyze(library.rules, address, false);

		assert_non_null(rule);
		assert_int_equal(rule->derived->sp.offset, GAP_FRAME_SIZE);
	}
}

// Neither musl's entry code nor its start of a thread has unwind data to say that it is a root.
TEST(musl_has_complete_stacks_in_every_thread)
{
	need_perf_events();
	need_program("musl-gcc");
	shell("musl-gcc -O2 -static -s -fno-asynchronous-unwind-tables -o sorters "
	      "\"$TESTS/programs/sorters.c\" && \"$HWPROF\" record -q -g -e cpu-clock ./sorters");
	assert_between(share_of(folded(""), "[truncated]"), 0, 0.02);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(frame_sizes_at_calls_are_those_of_the_unwind_data),
		IN_SCRATCH(function_boundaries_are_the_compilers_in_any_order),
		IN_SCRATCH(paths_that_disagree_give_no_rule),
		IN_SCRATCH(code_that_never_returns_is_followed_from_its_start),
		IN_SCRATCH(a_call_that_does_not_return_lends_no_frame_from_the_next_function),
		IN_SCRATCH(a_frame_pointer_counts_only_once_it_is_set),
		IN_SCRATCH(a_caller_must_be_able_to_reach_the_code),
		IN_SCRATCH(damaged_code_is_analysed_within_bounds),
		IN_SCRATCH(less_is_decoded_in_a_large_gap_in_the_unwind_data),
		IN_SCRATCH(a_border_between_regions_divides_a_function_but_not_its_frame),
		IN_SCRATCH(musl_has_complete_stacks_in_every_thread),
	};

	return RUN_TESTS(tests, argc, argv);
}
