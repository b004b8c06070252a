// What readers make of a trace's heap changes.
#include "base/clock.h"
#include "tests/support/sketch.h"
#include "tests/support/stacks.h"

static struct sketch begin(void)
{
	static const char *const names[] = { "allocated", "peak", "live", "allocations" };
	struct sketch sketch = sketch_begin("hwprof.data");

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		writer_add(sketch.writer,
			   &(struct trace_event){ names[i], EVENT_ALLOCATED << i, .period = 1 });
	return sketch;
}

static uint64_t at(unsigned milliseconds)
{
	return SKETCH_START + milliseconds * NS_PER_MS;
}

static uint32_t stack_of(struct sketch *sketch, const char *function)
{
	uint32_t object = writer_add(sketch->writer,
				     &(struct trace_object){ OBJECT_FILE, .path = "/bin/app" });

	return sketch_frame(sketch, ROOT_COMPLETE,
			    (struct trace_function){ object, *function, 1, .name = function });
}

static void allocate(struct sketch *sketch, unsigned time, uint32_t block, const char *function,
		     uint64_t size)
{
	writer_add(sketch->writer,
		   &(struct trace_heap_change){ at(time), HEAP_ALLOCATED, block, size, .count = 1,
						.thread = sketch->next.thread,
						.stack = stack_of(sketch, function) });
}

static void change(struct sketch *sketch, unsigned time, enum trace_heap_kind kind, uint32_t block,
		   uint64_t size)
{
	writer_add(sketch->writer,
		   &(struct trace_heap_change){ at(time), kind, block, .size = size });
}

static const char *rows(const char *options)
{
	AUTO(free) char *arguments = mem_printf("--sort sym --event %s", options);

	return report_rows(arguments, "sym", "period");
}

// Two peaks: a and b at 20 ms, and then a, c and d, which is lower.
static void write_two_peaks(void)
{
	struct sketch sketch = begin();

	allocate(&sketch, 10, 1, "a", 100);
	allocate(&sketch, 20, 2, "b", 1000);
	change(&sketch, 25, HEAP_RESIDENT, 0, 5000);
	change(&sketch, 30, HEAP_FREED, 2, 0);
	allocate(&sketch, 40, 2, "c", 400);
	allocate(&sketch, 50, 3, "d", 200);
	change(&sketch, 60, HEAP_FREED, 2, 50);
	change(&sketch, 70, HEAP_LEFT, 3, 0);
	sketch_finish(&sketch);
}

TEST(the_four_events_follow_from_the_changes)
{
	write_two_peaks();
	assert_string_equal(rows("allocated"), "b=1000 c=400 d=200 a=100");
	assert_string_equal(rows("peak"), "b=1000 a=100");
	assert_string_equal(rows("live"), "d=200 a=100 c=50");
	assert_string_equal(rows("allocations"), "a=1 b=1 c=1 d=1");
}

TEST(a_span_has_its_own_peak_and_growth)
{
	write_two_peaks();
	assert_string_equal(rows("live --time ,25ms"), "b=1000 a=100");
	assert_string_equal(rows("live --time 15ms,45ms"), "c=400");
	assert_string_equal(rows("allocated --time 15ms,45ms"), "b=1000 c=400");
	assert_string_equal(rows("peak --time 35ms,"), "c=400 d=200 a=100");
	assert_string_equal(rows("peak --time 62ms,64ms"), "d=200 a=100 c=50");
	assert_string_equal(rows("peak --time 75ms,"), "a=100 c=50");
}

TEST(json_has_both_sizes_over_time)
{
	write_two_peaks();

	json_t *memory = json_array_get(json_object_get(hwprof_json("report"), "memory"), 0);
	long long point = 28 * NS_PER_MS / json_member(memory, "step");

	assert_int_equal(json_member(memory, "peak"), 1100);
	assert_int_equal(json_member(memory, "peak_time"), 20 * NS_PER_MS);
	assert_int_equal(json_integer_value(json_array_get(json_object_get(memory, "heap"), point)),
			 1100);
	assert_int_equal(
		json_integer_value(json_array_get(json_object_get(memory, "resident"), point)),
		5000);
}

TEST(a_packed_trace_says_the_same)
{
	write_two_peaks();
	shell("\"$HWPROF\" pack -o packed.data hwprof.data && mv packed.data hwprof.data");
	assert_string_equal(rows("live"), "d=200 a=100 c=50");
}

TEST(pprof_has_its_usual_types)
{
	write_two_peaks();
	need_program("go");
	shell("\"$HWPROF\" export -o heap.pb.gz");
	assert_contains(shell("go tool pprof -raw heap.pb.gz").out,
			"alloc_objects/count alloc_space/bytes[dflt] inuse_objects/count "
			"inuse_space/bytes peak_space/bytes");
	assert_contains(shell("go tool pprof -inuse_space -top heap.pb.gz").out, "of 350B total");
	assert_contains(shell("go tool pprof -inuse_objects -top heap.pb.gz").out, "of 3 total");
}

TEST(the_error_is_that_of_the_blocks_that_were_not_certain)
{
	struct sketch sketch = begin();

	for (uint32_t block = 1; block <= 100; block++)
		writer_add(sketch.writer, &(struct trace_heap_change){
						  at(1), HEAP_ALLOCATED, block, 1024, 3072, 4,
						  sketch.next.thread, stack_of(&sketch, "a") });
	allocate(&sketch, 2, 101, "b", 1 << 20);
	sketch_finish(&sketch);

	// 1.96 times the root of 100 times 4096 squared times 3/4.
	assert_string_equal(report_rows("--sort sym --event live", "sym", "error"), "b=0 a=69526");
	assert_contains(shell("\"$HWPROF\" report --event live").out, "400 KiB  ±67.9 KiB");
}

// Over 2 MiB, so that it is read in two passes.
TEST(a_block_outlasts_its_segment)
{
	struct sketch sketch = begin();
	uint64_t seed = 1;

	allocate(&sketch, 1, 1, "a", 100);
	allocate(&sketch, 1, 2, "b", 200);
	sketch_segment(&sketch);
	for (int i = 0; i < 300000; i++)
		change(&sketch, 2, HEAP_RESIDENT, 0, random_next(&seed) >> 2);
	change(&sketch, 3, HEAP_FREED, 1, 0);
	sketch_finish(&sketch);
	assert_true(read_whole("hwprof.data").size > 2 << 20);
	assert_string_equal(rows("live"), "b=200");
	assert_string_equal(rows("peak"), "b=200 a=100");
}

TEST(the_peak_is_the_highest_of_any_sequence)
{
	enum {
		BLOCKS = 20
	};

	for (uint64_t round = 0; round < 10; round++) {
		struct sketch sketch = begin();
		uint64_t sizes[BLOCKS] = { 0 }, total = 0, highest = 0, seed = round;

		for (unsigned time = 0; time < 200; time++) {
			uint32_t block = random_next(&seed) % BLOCKS;
			uint64_t size = sizes[block] ? random_next(&seed) % 2 * (sizes[block] / 2)
						     : 1 + random_next(&seed) % 1000;

			if (sizes[block])
				change(&sketch, time, HEAP_FREED, block, size);
			else
				allocate(&sketch, time, block, "a", size);
			total += size - sizes[block];
			sizes[block] = size;
			highest = total > highest ? total : highest;
		}
		sketch_finish(&sketch);
		assert_int_equal(weight_of(folded("--event peak"), "a"), highest);
		assert_int_equal(weight_of(folded("--event live"), "a"), total);
	}
}

static uint64_t extreme(uint64_t *seed)
{
	return random_next(seed) >> random_next(seed) % 3 * 31;
}

TEST(changes_that_make_no_sense_do_no_harm)
{
	cap_resources();
	for (uint64_t round = 0; round < 10; round++) {
		struct sketch sketch = begin();
		uint32_t stack = stack_of(&sketch, "a");
		uint64_t seed = round;

		for (int i = 0; i < 300; i++)
			writer_add(sketch.writer,
				   &(struct trace_heap_change){
					   extreme(&seed), random_next(&seed) % 6,
					   random_next(&seed) % 8, extreme(&seed), extreme(&seed),
					   extreme(&seed), random_next(&seed) % 3,
					   stack + random_next(&seed) % 2 });
		sketch_finish(&sketch);
		shell("\"$HWPROF\" report -g && \"$HWPROF\" export -o page.html");
		hwprof_json("report");
	}
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(the_four_events_follow_from_the_changes),
		IN_SCRATCH(a_span_has_its_own_peak_and_growth),
		IN_SCRATCH(json_has_both_sizes_over_time),
		IN_SCRATCH(a_packed_trace_says_the_same),
		IN_SCRATCH(pprof_has_its_usual_types),
		IN_SCRATCH(the_error_is_that_of_the_blocks_that_were_not_certain),
		IN_SCRATCH(a_block_outlasts_its_segment),
		IN_SCRATCH(the_peak_is_the_highest_of_any_sequence),
		IN_SCRATCH(changes_that_make_no_sense_do_no_harm),
	};

	return RUN_TESTS(tests, argc, argv);
}
