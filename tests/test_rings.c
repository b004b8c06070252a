// Rings fed from memory, and what the queue makes of them.
#include <sys/mman.h>
#include <unistd.h>

#include "base/cursor.h"
#include "record/queue.h"
#include "record/sources/perf/counters.h"
#include "record/sources/perf/decode.h"
#include "record/sources/perf/ring.h"
#include "tests/support/harness.h"

enum {
	RING_SIZE = 1024
};

struct fake_ring {
	struct perf_event_mmap_page control;
	uint8_t data[RING_SIZE];
};

static const struct perf_event_attr attr = {
	.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
		       PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
		       PERF_SAMPLE_STACK_USER,
	.sample_period = 7,
	.sample_regs_user = 0x3,
	.sample_id_all = true,
};

static struct fake_ring *fake_ring(struct ring *ring)
{
	struct fake_ring *fake = until_test_ends(mem_zalloc(sizeof(*fake)));

	fake->control.data_offset = offsetof(struct fake_ring, data);
	fake->control.data_size = RING_SIZE;
	ring_init(ring, fake);
	return fake;
}

// Writes as the kernel does. False if there is no room.
static bool put(struct fake_ring *fake, uint32_t type, const uint64_t *words, size_t count)
{
	struct perf_event_header header = { type, PERF_RECORD_MISC_USER, 8 * (count + 1) };

	if (fake->control.data_head - fake->control.data_tail + header.size > RING_SIZE)
		return false;
	for (size_t i = 0; i <= count; i++) {
		memcpy(fake->data + fake->control.data_head % RING_SIZE,
		       i ? (const void *)&words[i - 1] : &header, 8);
		fake->control.data_head += 8;
	}
	return true;
}

// Its stack has room for four words, of which two are valid.
static bool put_sample(struct fake_ring *fake, uint64_t time)
{
	const uint64_t words[] = { 99,
				   0x1234,
				   UINT64_C(6) << 32 | 5,
				   time,
				   1,
				   0xabcd,
				   PERF_SAMPLE_REGS_ABI_64,
				   11,
				   12,
				   32,
				   time,
				   ~time,
				   0,
				   0,
				   16 };

	return put(fake, PERF_RECORD_SAMPLE, words, ARRAY_SIZE(words));
}

static void drain(struct ring *ring, struct producer *producer)
{
	struct observation observed;
	struct bytes record;

	for (ring_begin(ring); ring_next(ring, &record);) {
		assert_true(perf_record_decode(record, &attr, &observed));
		producer_add(producer, &observed);
	}
}

static void assert_sample(const struct observation *observed, uint64_t time)
{
	assert_non_null(observed);
	assert_int_equal(observed->kind, OBSERVED_SAMPLE);
	assert_int_equal(observed->time, time);
	assert_int_equal(observed->pid, 5);
	assert_int_equal(observed->tid, 6);
	assert_int_equal(observed->sample.ip, 0x1234);
	assert_int_equal(observed->sample.period, 7);
	assert_int_equal(observed->sample.registers.words.size, 16);
	assert_int_equal(observed->sample.user.copy.from_sp.size, 16);
	assert_memory_equal(observed->sample.user.copy.from_sp.data, ((uint64_t[]){ time, ~time }),
			    16);
}

TEST(records_of_any_size_survive_wrapping)
{
	SCOPED(ring_deinit) struct ring ring;
	struct fake_ring *fake = fake_ring(&ring);
	uint64_t seed = 1, written = 0, read = 0, words[60];
	struct bytes record;

	while (written < 100000) {
		for (size_t count = 1; count;) {
			count = random_next(&seed) % ARRAY_SIZE(words);
			for (size_t i = 0; i < count; i++)
				words[i] = written + i;
			if (!put(fake, 1000, words, count))
				break;
			written += count;
		}
		for (ring_begin(&ring); ring_next(&ring, &record);) {
			struct cursor cursor = cursor_over(record);

			for (cursor_le64(&cursor); cursor_left(&cursor);)
				assert_int_equal(cursor_le64(&cursor), read++);
		}
		assert_int_equal(read, written);
		assert_int_equal(fake->control.data_tail, fake->control.data_head);
	}
}

TEST(a_record_keeps_its_room_until_the_next_is_asked_for)
{
	SCOPED(ring_deinit) struct ring ring;
	struct fake_ring *fake = fake_ring(&ring);
	struct bytes record;

	put_sample(fake, 1);
	ring_begin(&ring);
	assert_true(ring_next(&ring, &record));
	assert_int_equal(perf_record_id(record, &attr), 99);
	assert_int_equal(fake->control.data_tail, 0);
	assert_false(ring_next(&ring, &record));
	assert_int_equal(fake->control.data_tail, record.size);
}

TEST(losses_and_throttles_are_passed_on)
{
	SCOPED(ring_deinit) struct ring ring;
	struct fake_ring *fake = fake_ring(&ring);
	AUTO(queue_destroy) struct queue *queue = queue_create(QUEUE_BUDGET);
	struct producer *producer = queue_add_producer(queue);

	put(fake, PERF_RECORD_LOST, (uint64_t[]){ 99, 42, 0, 10, 99 }, 5);
	put(fake, PERF_RECORD_THROTTLE, (uint64_t[]){ 11, 99, 99, 0, 11, 99 }, 6);
	drain(&ring, producer);
	producer_close(producer);

	const struct observation *observed = queue_next(queue);

	assert_int_equal(observed->time, 10);
	assert_int_equal(observed->loss.kind, LOSS_SAMPLES);
	assert_int_equal(observed->loss.count, 42);
	assert_int_equal(queue_next(queue)->loss.kind, LOSS_THROTTLES);
	assert_null(queue_next(queue));
}

TEST(cpus_come_out_in_order_and_wait_for_the_slowest)
{
	SCOPED(ring_deinit) struct ring first;
	SCOPED(ring_deinit) struct ring second;
	struct fake_ring *early = fake_ring(&first), *late = fake_ring(&second);
	AUTO(queue_destroy) struct queue *queue = queue_create(QUEUE_BUDGET);
	struct producer *quick = queue_add_producer(queue), *slow = queue_add_producer(queue);

	put_sample(early, 10);
	put_sample(early, 40);
	drain(&first, quick);
	producer_publish(quick, 50);
	producer_publish(slow, 15);
	assert_sample(queue_next(queue), 10);
	assert_int_equal(queue_next(queue)->kind, OBSERVED_NOTHING);

	put_sample(late, 30);
	put_sample(late, 20);
	drain(&second, slow);
	producer_close(slow);
	producer_close(quick);
	assert_sample(queue_next(queue), 20);
	assert_sample(queue_next(queue), 30);
	assert_sample(queue_next(queue), 40);
	assert_null(queue_next(queue));
}

TEST(overload_costs_stacks_then_samples_and_never_mappings)
{
	enum {
		SENT = 200000,
		STACK = 60000
	};
	AUTO(queue_destroy) struct queue *queue = queue_create(8 << 20);
	struct producer *producer = queue_add_producer(queue);
	struct bytes stack = { until_test_ends(mem_zalloc(STACK)), STACK };
	size_t whole = 0, shortened = 0, bare = 0, dropped = 0, mappings = 0, previous = STACK;

	for (uint64_t time = 0; time < SENT; time++)
		producer_add(producer,
			     &(struct observation){
				     OBSERVED_SAMPLE, .time = time,
				     .sample.user = { USER_STACK_COPY, .copy.from_sp = stack } });
	producer_add(producer,
		     &(struct observation){ OBSERVED_MAPPING, .time = SENT, .mapping.path = "/a" });
	producer_close(producer);

	for (const struct observation *observed; (observed = queue_next(queue));) {
		mappings += observed->kind == OBSERVED_MAPPING;
		dropped += observed->kind == OBSERVED_LOSS ? observed->loss.count : 0;
		if (observed->kind != OBSERVED_SAMPLE)
			continue;
		size_t size = observed->sample.user.copy.from_sp.size;

		assert_true(size <= previous);
		assert_int_equal(observed->sample.user.copy.was_cut, size < STACK);
		++*(size == STACK ? &whole : size ? &shortened : &bare);
		previous = size;
	}
	assert_true(whole && shortened && bare && dropped);
	assert_int_equal(whole + shortened + bare + dropped, SENT);
	assert_int_equal(mappings, 1);
}

TEST(a_copy_of_several_ranges_passes_through_the_queue)
{
	AUTO(queue_destroy) struct queue *queue = queue_create(QUEUE_BUDGET);
	struct producer *producer = queue_add_producer(queue);
	uint64_t *large = until_test_ends(mem_zalloc(1 << 20)), small = 7, word;
	const struct memory_range ranges[] = { { 0x100000, { (uint8_t *)large, 1 << 20 } },
					       { 0x800, { (uint8_t *)&small, sizeof(small) } } };

	large[1000] = 9;
	producer_add(producer,
		     &(struct observation){
			     OBSERVED_SAMPLE,
			     .sample.user = { USER_STACK_COPY,
					      .copy = { .ranges = ranges, .range_count = 2 } } });
	producer_close(producer);
	large[1000] = small = 0;

	const struct stack_copy *copy = &queue_next(queue)->sample.user.copy;
	struct unwind_target target = { .ranges = copy->ranges, .range_count = copy->range_count };

	assert_true(target_read_word(&target, 0x100000 + 8000, &word) && word == 9);
	assert_true(target_read_word(&target, 0x800, &word) && word == 7);
	assert_false(target_read_word(&target, 0x801, &word));
}

static size_t trimmed_words(const struct stack_tops *tops, uint64_t fourth_word)
{
	const uint64_t stack[16] = { [3] = fourth_word }, sp = 0x1000;
	struct observation sample = {
		OBSERVED_SAMPLE,
		.tid = 5,
		.sample.user = { USER_STACK_COPY,
				 .copy.from_sp = { (uint8_t *)stack, sizeof(stack) } },
		.sample.registers.words = { (uint8_t *)&sp, sizeof(sp) },
	};

	for (unsigned bit = 0; bit < MAX_REGISTERS; bit++) {
		if (ARCH_NATIVE.from_perf[bit] == (int)ARCH_NATIVE.sp)
			sample.sample.registers.mask = UINT64_C(1) << bit;
	}
	stack_tops_trim(tops, &sample);
	return sample.sample.user.copy.from_sp.size / sizeof(*stack);
}

TEST(a_copy_is_trimmed_only_at_a_root_that_is_still_there)
{
	struct stack_tops *tops = until_test_ends(mem_zalloc(sizeof(*tops)));
	struct stack_frame root = { .address = 0xabc, .sp = 0x1020, .is_thread_root = true };

	assert_int_equal(trimmed_words(tops, 0), 16);
	stack_tops_learn(tops, 5, &root);
	assert_int_equal(trimmed_words(tops, 0xabc), 4);
	assert_int_equal(trimmed_words(tops, 0xdef), 16);
	root.is_thread_root = false;
	stack_tops_learn(tops, 5, &root);
	assert_int_equal(trimmed_words(tops, 0xabc), 16);
}

TEST(counter_values_of_ended_threads_are_forgotten)
{
	const struct perf_event_attr inherited = { .read_format = PERF_FORMAT_ID, .inherit = true };
	SCOPED(counters_deinit) struct counters counters = { 0 };
	SCOPED(intern_free) event_id_table ids = { 0 };
	uint64_t value_and_id[] = { 0, 99 };

	intern_id(&ids, 99);
	for (uint32_t i = 1; i <= 100000; i++) {
		// Every other one is this thread. The rest are above the kernel's highest tid.
		struct observation observed = {
			.tid = i % 2 ? (1 << 23) + i : (uint32_t)gettid(),
			.sample.counter_values = { (uint8_t *)value_and_id, sizeof(value_and_id) },
		};

		value_and_id[0] = i;
		counters_apply(&counters, &ids, &inherited, &observed);
		assert_int_equal(counters.members.items[0].period, i % 2 ? i : 2);
		counters_prune(&counters);
	}
	assert_in_range(counters.last_values.count, 1, 5000);
}

static bool lies_within(struct bytes part, struct bytes whole)
{
	return !part.size ||
	       (part.data >= whole.data && part.data + part.size <= whole.data + whole.size);
}

TEST(random_records_never_point_outside_themselves)
{
	uint64_t seed = 2;
	size_t samples = 0;

	for (int trial = 0; trial < 200000; trial++) {
		size_t count = 1 + random_next(&seed) % 24;
		AUTO(free) uint64_t *words = mem_array(count, sizeof(*words));
		struct bytes record = { (const uint8_t *)words, count * sizeof(*words) };
		struct perf_event_attr any = { .sample_type = random_next(&seed),
					       .read_format = random_next(&seed) % 32,
					       .sample_regs_user = random_next(&seed) % 16,
					       .sample_id_all = trial % 2 };
		struct observation observed;

		for (size_t i = 0; i < count; i++)
			words[i] = random_next(&seed) >> (trial % 3 ? 60 : random_next(&seed) % 64);
		perf_record_id(record, &any);
		if (!perf_record_decode(record, &any, &observed) ||
		    observed.kind != OBSERVED_SAMPLE)
			continue;
		samples++;
		assert_true(lies_within(observed.sample.kernel_chain, record));
		assert_true(lies_within(observed.sample.registers.words, record));
		assert_true(lies_within(observed.sample.user.copy.from_sp, record));
	}
	assert_true(samples > 100);
}

TEST(registers_do_not_make_up_for_callers_that_were_left_out)
{
	const struct perf_event_attr without_callers = {
		.sample_type = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER,
		.exclude_callchain_user = true,
	};
	const uint64_t words[] = { PERF_RECORD_SAMPLE, 0, PERF_SAMPLE_REGS_ABI_64 };
	struct observation observed;

	assert_true(perf_record_decode((struct bytes){ (const uint8_t *)words, sizeof(words) },
				       &without_callers, &observed));
	assert_int_equal(observed.sample.user.kind, USER_STACK_UNKNOWN);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(records_of_any_size_survive_wrapping),
		IN_SCRATCH(a_record_keeps_its_room_until_the_next_is_asked_for),
		IN_SCRATCH(losses_and_throttles_are_passed_on),
		IN_SCRATCH(cpus_come_out_in_order_and_wait_for_the_slowest),
		IN_SCRATCH(overload_costs_stacks_then_samples_and_never_mappings),
		IN_SCRATCH(a_copy_of_several_ranges_passes_through_the_queue),
		IN_SCRATCH(a_copy_is_trimmed_only_at_a_root_that_is_still_there),
		IN_SCRATCH(counter_values_of_ended_threads_are_forgotten),
		IN_SCRATCH(random_records_never_point_outside_themselves),
		IN_SCRATCH(registers_do_not_make_up_for_callers_that_were_left_out),
	};

	return RUN_TESTS(tests, argc, argv);
}
