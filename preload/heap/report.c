// Chooses the allocations to sample, and tells the recorder of them.
//
// The sampled points lie at exponentially distributed distances in a thread's count of bytes. So an
// allocation's chance depends on its size alone, whatever came before it, and the recorder can work
// out how many it stands for. There is no floating point here, as the program may trap on it.
#include <sys/param.h>

#include "preload/heap/heap.h"
#include "preload/message.h"
#include "preload/registers.h"
#include "preload/stack.h"

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)
#define LN_2 UINT64_C(0xb17217f7d1cf79ab) // Times 2 to the 64.

enum {
	LOGARITHM_BITS = 24,
	IDLE_DISTANCE = 1 << 20, // While nothing is sampled.
	SAMPLES_PER_SITE = 1000, // In a second, before they are thinned out.
	// The rest of the region is for frees: without one, a block would seem to leak.
	PAGES_FOR_ALLOCATIONS = REGION_PAGES / 2,
	PAGES_FOR_FREES = REGION_PAGES - 256,
};

// SplitMix64, by Steele, Lea and Flood.
static uint64_t next_random(void)
{
	uint64_t bits = heap_counter.random += GOLDEN_RATIO;

	bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
	return bits ^ bits >> 31;
}

// Minus the binary logarithm of a fraction of 2 to the 64. Each squaring gives one more bit.
static uint64_t negative_logarithm(uint64_t fraction)
{
	int zeros = __builtin_clzll(fraction);
	uint64_t mantissa = fraction << zeros >> 32, bits = 0; // From 1 to 2, times 2 to the 31.

	for (int i = 0; i < LOGARITHM_BITS; i++) {
		mantissa = mantissa * mantissa >> 31;
		bits = bits << 1 | mantissa >> 32;
		mantissa >>= mantissa >> 32;
	}
	return ((zeros + UINT64_C(1)) << LOGARITHM_BITS) - bits;
}

static uint64_t draw_distance(void)
{
	uint64_t mean = library.region->settings.heap.interval;
	uint64_t factor = (__uint128_t)negative_logarithm(next_random() | 1) * LN_2 >> 64;

	return mean == 1 ? 1 : 1 + (uint64_t)((__uint128_t)factor * mean >> LOGARITHM_BITS);
}

static bool is_sampling(void)
{
	return heap.is_sampled && library_is_active();
}

// For an allocation that has been counted, and has reached the next sample or found none drawn.
static bool passes_sample_point(size_t size)
{
	struct heap_counter *counter = &heap_counter;

	if (!is_sampling()) {
		counter->next_sample = counter->bytes + IDLE_DISTANCE;
		return false;
	}
	if (!counter->next_sample) {
		counter->random = library.connection.cookie + library.region->next_seed++;
		counter->random = next_random();
		counter->next_sample = counter->bytes - (size + 1) + draw_distance();
		if (counter->bytes < counter->next_sample)
			return false;
	}
	counter->next_sample = counter->bytes + draw_distance();
	return library.region->is_enabled;
}

// A loop that allocates large blocks would have a sample in each round. Then only one in so many of
// that site's is taken, and counts that much more. A site is a depth of the stack and a rough size.
static uint32_t choose_thinning(size_t size)
{
	uint64_t key = (uintptr_t)__builtin_frame_address(0) << 6 | __builtin_clzll(size | 1);
	struct site *site = &heap.sites[(__uint128_t)(key * GOLDEN_RATIO) * SITE_COUNT >> 64];
	uint32_t second = library.region->second;

	if (!library.region->settings.heap.thins_samples)
		return 1;
	if (site->second != second) {
		site->earlier_count = site->second + 1 == second ? site->count : 0;
		site->second = second;
		site->count = 0;
	}
	uint32_t count = site->count++;

	return 1 + MAX(count, site->earlier_count) / SAMPLES_PER_SITE;
}

// Returns how many samples this allocation is to count as, or 0 if it is not sampled.
static uint32_t choose(size_t size)
{
	uint32_t thinning = passes_sample_point(size) ? choose_thinning(size) : 0;

	return thinning && next_random() % thinning == 0 ? thinning : 0;
}

// A thread that the library has not seen start has a stack of unknown extent.
static struct sampled_thread current_thread(void)
{
	const struct sampled_thread *known = own_memory ? &own_memory->thread : NULL;

	return (struct sampled_thread){ .process = &library.process,
					.tid = known ? known->tid : KERNEL(gettid),
					.stack_bottom = known ? known->stack_bottom : 0,
					.stack_top = known ? known->stack_top : 0 };
}

static struct message_writer begin(enum message_kind kind, const struct sampled_thread *thread,
				   struct heap_change change)
{
	bool is_allocation = change.block.address && !change.old.address;
	struct message_writer writer = { 0 };

	if (library.process.is_nested)
		return writer;
	if (message_wait_for_room(is_allocation ? PAGES_FOR_ALLOCATIONS : PAGES_FOR_FREES))
		writer = message_begin(kind, thread);
	else
		message_count_drop(kind);
	if (writer.message)
		writer.message->heap = change;
	return writer;
}

// False if it could not be sent.
static bool send_block(enum message_kind kind, struct heap_change change)
{
	struct sampled_thread thread = current_thread();

	// After a fork that no wrapper saw, the thread is not the one that it seems.
	if (KERNEL(getpid) != library.process.pid)
		return false;
	struct message_writer writer = begin(kind, &thread, change);

	if (!writer.message)
		return false;
	if (change.thinning) {
		uint64_t *registers = writer.message->registers;

		registers_of_this_frame(registers);
		stack_copy(&writer, &thread, registers[SP_INDEX], &(stack_t){ 0 });
		library.process.has_new_samples = true;
	}
	message_send(&writer);
	return true;
}

void heap_report_allocation(void *block, size_t size)
{
	uint32_t thinning = choose(size);

	if (!thinning || !block)
		return;
	if (!mark_set(block))
		message_count_drop(MESSAGE_ALLOCATED);
	else if (!send_block(MESSAGE_ALLOCATED, (struct heap_change){ { (uintptr_t)block, size },
								      .thinning = thinning }))
		mark_clear(block);
}

// Each is reported, with a stack or without, so that the recorder knows which are anonymous.
void heap_report_mapping(void *address, size_t size, struct heap_range old, uint64_t began)
{
	uint32_t thinning = heap_count(size) ? choose(size) : 0;

	heap.has_mapped = true;
	if (is_sampling())
		send_block(
			MESSAGE_MAPPED,
			(struct heap_change){ { (uintptr_t)address, size }, old, began, thinning });
}

void heap_report_release(enum message_kind kind, struct heap_range old, uint64_t began)
{
	if (!is_sampling() || (kind == MESSAGE_UNMAPPED && KERNEL(getpid) != library.process.pid))
		return;
	struct sampled_thread thread = current_thread();
	struct message_writer writer =
		begin(kind, &thread, (struct heap_change){ .old = old, .began = began });

	if (writer.message)
		message_send(&writer);
}

void heap_report_free(void *block)
{
	mark_clear(block);
	heap_report_release(MESSAGE_FREED, (struct heap_range){ (uintptr_t)block, 0 }, heap_now());
}
