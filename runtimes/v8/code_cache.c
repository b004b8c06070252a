// The collector moves and frees objects, and others take their addresses. So what is at an address
// now need not be what a sample saw there. It is believed on either of two grounds:
//
// - It was found there both before the sample and after it.
// - The frame agrees. It has two addresses, in different parts of the heap: the code's and the
//   closure's, or in baseline code the bytecode's. They still lead to one function only if neither
//   has been given to another. A closure is often young and soon overwritten, but one sample that
//   agrees shows that the code was there at its time, which is the first ground for the next ones.
//
// Code that has gone, with a collection or with the process, still stands for the samples from
// before it was missed, if they have the same two addresses as the last one that was believed.
//
// Two addresses can be given away together, by a program that makes script after script and
// collects after each, since every round then allocates alike. Where there are signs of that, a new
// script's code needs both grounds: its script was seen before the sample, and the frame agrees.
#include "runtimes/v8/code_cache.h"

#include <sys/param.h>

#include "base/clock.h"

#define CHURN_TIME (10 * NS_PER_SECOND) // How long a gc() or a replaced script raises doubt.
#define NEW_SCRIPT_TIME (2 * NS_PER_SECOND)

enum {
	MAX_CACHE_SIZE = 64 << 20,
	REGION_SIZE = 256 << 10, // That of a page of the heap.
};

void v8_code_cache_clear(struct v8_code_cache *cache)
{
	vector_each (cached, &cache->bytecode)
		v8_code_destroy(cached->code);
	vector_each (cached, &cache->machine_code)
		v8_code_destroy(cached->code);
	intern_free(&cache->bytecode);
	vector_free(&cache->machine_code);
	intern_free(&cache->failures);
	v8_functions_clear(&cache->functions);
	cache->size = 0;
}

void v8_code_cache_trim(struct v8_code_cache *cache)
{
	if (cache->size + cache->functions.size +
		    cache->failures.count * sizeof(struct failed_read) >
	    MAX_CACHE_SIZE)
		v8_code_cache_clear(cache);
}

void v8_code_cache_note_collection(struct v8_code_cache *cache, uint64_t time)
{
	cache->functions.churn_at = MAX(cache->functions.churn_at, time);
}

static struct cached_code keep(struct v8_code_cache *cache, struct v8_code *code, uint64_t read_at)
{
	cache->size += v8_code_memory(code);
	return (struct cached_code){ code->start, code, clock_ns(CLOCK_MONOTONIC),
				     .until = read_at };
}

static void discard(struct v8_code_cache *cache, struct cached_code *cached)
{
	if (cached->code)
		cache->size -= v8_code_memory(cached->code);
	v8_code_destroy(cached->code);
}

// Samples come in batches, so for most of them the code has already been checked since their time.
static bool is_there_after(const struct v8_heap *heap, struct cached_code *cached, uint64_t time)
{
	if (time > cached->until && !cached->gone_at) {
		uint64_t now = clock_ns(CLOCK_MONOTONIC);

		if (v8_code_is_unchanged(heap, cached->code))
			cached->until = now;
		else
			cached->gone_at = clock_ns(CLOCK_MONOTONIC);
	}
	return time <= cached->until;
}

static bool agrees(struct v8_heap *heap, const struct v8_code *code, struct v8_frame frame)
{
	if (code->kind == V8_CODE_BASELINE)
		return (frame.bytecode ?: v8_closure_bytecode(heap, frame.closure)) ==
		       code->bytecode;
	return code->shared &&
	       v8_field(heap, frame.closure, heap->layout.closure_shared) == code->shared;
}

static bool is_in_doubt(const struct v8_code_cache *cache, const struct v8_code *code,
			uint64_t time)
{
	uint64_t churn_at = cache->functions.churn_at;

	return code->shared && churn_at && time < churn_at + CHURN_TIME &&
	       time < code->script_seen_at + NEW_SCRIPT_TIME;
}

static bool has_agreed_before(const struct v8_code_cache *cache, const struct cached_code *cached,
			      struct v8_frame frame)
{
	if (!cached || frame.time > cached->gone_at || is_in_doubt(cache, cached->code, frame.time))
		return false;
	if (cached->code->kind == V8_CODE_BASELINE)
		return frame.bytecode == cached->code->bytecode;
	return frame.closure && frame.closure == cached->closure;
}

// For code that was there after the sample.
static const struct v8_code *believe(struct v8_code_cache *cache, struct cached_code *cached,
				     struct v8_frame frame, bool has_grounds)
{
	struct v8_heap *heap = cache->functions.heap;
	const struct v8_code *code = cached->code;

	if (is_in_doubt(cache, code, frame.time)) {
		if (frame.time < code->script_seen_at || !agrees(heap, code, frame) ||
		    !v8_code_is_unchanged(heap, code))
			return NULL;
	} else if (!has_grounds && !agrees(heap, code, frame)) {
		return NULL;
	}
	cached->since = MIN(cached->since, frame.time);
	cached->closure = frame.closure ?: cached->closure;
	return code;
}

// V8 does not wipe a dead function. If identical bytecode takes the address of its bytecode, its
// marks still match, and only the closure shows that this is another function.
static bool is_still_its_own(struct v8_heap *heap, struct cached_code *cached,
			     struct v8_frame frame)
{
	if (frame.time <= cached->until && frame.closure == cached->closure)
		return true;
	return is_there_after(heap, cached, frame.time) &&
	       (agrees(heap, cached->code, frame) ||
		v8_closure_bytecode(heap, frame.closure) != frame.bytecode);
}

const struct v8_code *v8_find_bytecode(struct v8_code_cache *cache, struct v8_frame frame)
{
	uint32_t id = intern_find(&cache->bytecode, frame.bytecode);
	struct cached_code *cached = id == INTERN_NONE ? NULL : &cache->bytecode.items[id];

	if (cached && is_still_its_own(cache->functions.heap, cached, frame))
		return believe(cache, cached, frame, cached->since <= frame.time);

	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	struct v8_code *code =
		v8_code_of_bytecode(&cache->functions, frame.bytecode, frame.closure);
	bool may_be_old = has_agreed_before(cache, cached, frame);

	if (!code)
		return may_be_old ? cached->code : NULL;
	// If both addresses were given to another function, the sample may be of either.
	if (may_be_old && code->function != cached->code->function) {
		v8_code_destroy(code);
		return NULL;
	}
	cached = intern_item(&cache->bytecode, frame.bytecode);
	discard(cache, cached);
	*cached = keep(cache, code, now);
	return believe(cache, cached, frame, true);
}

static struct cached_code *machine_code_at(struct v8_code_cache *cache, uint64_t address)
{
	size_t count = vector_count_up_to(&cache->machine_code, key, address);
	struct cached_code *cached = count ? &cache->machine_code.items[count - 1] : NULL;

	return cached && address - cached->key < cached->code->size ? cached : NULL;
}

// In place of any that it overlaps.
static struct cached_code *add_machine_code(struct v8_code_cache *cache, struct cached_code added)
{
	typeof(cache->machine_code) *list = &cache->machine_code;
	size_t first =
		vector_count_up_to(list, key, added.key) - !!machine_code_at(cache, added.key);
	size_t end = vector_count_up_to(list, key, added.key + added.code->size - 1);

	for (size_t i = first; i < end; i++)
		discard(cache, &list->items[i]);
	vector_reserve(list, list->count + 1);
	memmove(list->items + first + 1, list->items + end, (list->count - end) * sizeof(added));
	list->count += first + 1 - end;
	list->items[first] = added;
	return &list->items[first];
}

static bool has_failed(const struct v8_code_cache *cache, uint64_t key, uint64_t time)
{
	uint32_t id = intern_find(&cache->failures, key);

	return id != INTERN_NONE && time <= cache->failures.items[id].until;
}

static struct cached_code *read_machine_code(struct v8_code_cache *cache, uint64_t time,
					     uint64_t address)
{
	struct v8_heap *heap = cache->functions.heap;
	uint64_t now = clock_ns(CLOCK_MONOTONIC), region = address | (REGION_SIZE - 1);

	if (has_failed(cache, address, time) || has_failed(cache, region, time))
		return NULL;
	uint64_t instructions = v8_find_instructions(heap, address);
	AUTO(v8_code_destroy)
	struct v8_code *code = v8_code_of_instructions(&cache->functions, instructions);

	if (code && address - code->start < code->size)
		return add_machine_code(cache, keep(cache, TAKE(code), now));
	// WebAssembly's code is in no object, which takes a long search to find out.
	if (!instructions && runtime_read(heap->memory, address, &(uint8_t){ 0 }, 1))
		intern_item(&cache->failures, region)->until = now + NS_PER_SECOND;
	else
		intern_item(&cache->failures, address)->until = now;
	return NULL;
}

const struct v8_code *v8_find_machine_code(struct v8_code_cache *cache, struct v8_frame frame,
					   uint64_t address)
{
	struct v8_heap *heap = cache->functions.heap;
	struct cached_code *cached = machine_code_at(cache, address);

	if (!cached || !is_there_after(heap, cached, frame.time)) {
		if (has_agreed_before(cache, cached, frame))
			return cached->code;
		cached = read_machine_code(cache, frame.time, address);
	}
	if (!cached)
		return NULL;
	// It costs nothing to see that a frame has its baseline code's bytecode.
	bool has_bytecode = cached->code->kind == V8_CODE_BASELINE && frame.bytecode;

	return believe(cache, cached, frame, cached->since <= frame.time && !has_bytecode);
}

const struct v8_code *v8_last_machine_code(struct v8_code_cache *cache, uint64_t time,
					   uint64_t address)
{
	struct cached_code *cached = machine_code_at(cache, address);

	if (!cached)
		cached = read_machine_code(cache, time, address);
	return cached ? cached->code : NULL;
}
