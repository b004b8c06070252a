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
#include "runtimes/v8/code_cache.h"

#include "base/clock.h"

enum {
	MAX_CACHE_SIZE = 64 << 20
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

// Samples come in batches, so most find that this has been done since they were taken.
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

static bool has_agreed_before(const struct cached_code *cached, struct v8_frame frame)
{
	if (!cached || frame.time > cached->gone_at)
		return false;
	if (cached->code->kind == V8_CODE_BASELINE)
		return frame.bytecode == cached->code->bytecode;
	return frame.closure && frame.closure == cached->closure;
}

static const struct v8_code *believe(struct cached_code *cached, struct v8_frame frame)
{
	if (frame.time < cached->since)
		cached->since = frame.time;
	cached->closure = frame.closure ?: cached->closure;
	return cached->code;
}

// A dead function is not wiped, so its marks can outlast it if bytecode just like its own takes the
// place of that. Then the closure tells.
static bool belongs_to_another(struct v8_heap *heap, const struct v8_code *code,
			       struct v8_frame frame)
{
	return !agrees(heap, code, frame) &&
	       v8_closure_bytecode(heap, frame.closure) == code->start;
}

const struct v8_code *v8_find_bytecode(struct v8_code_cache *cache, struct v8_frame frame)
{
	struct v8_heap *heap = cache->functions.heap;
	uint32_t id = intern_find(&cache->bytecode, frame.bytecode);
	struct cached_code *cached = id == INTERN_NONE ? NULL : &cache->bytecode.items[id];
	bool is_as_checked =
		cached && frame.time <= cached->until && frame.closure == cached->closure;

	if (is_as_checked || (cached && is_there_after(heap, cached, frame.time) &&
			      !belongs_to_another(heap, cached->code, frame)))
		return believe(cached, frame);

	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	struct v8_code *code =
		v8_code_of_bytecode(&cache->functions, frame.bytecode, frame.closure);
	bool may_be_old = has_agreed_before(cached, frame);

	// If both addresses were given to another function, the sample may be of either.
	if (may_be_old && code && code->function != cached->code->function) {
		v8_code_destroy(code);
		return NULL;
	}
	if (!code)
		return may_be_old ? cached->code : NULL;
	cached = intern_item(&cache->bytecode, frame.bytecode);
	discard(cache, cached);
	*cached = keep(cache, code, now);
	return believe(cached, frame);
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

static struct cached_code *read_machine_code(struct v8_code_cache *cache, uint64_t time,
					     uint64_t address)
{
	uint32_t failure = intern_find(&cache->failures, address);
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (failure != INTERN_NONE && time <= cache->failures.items[failure].time)
		return NULL;
	struct v8_code *code = v8_code_around(&cache->functions, address);

	if (code)
		return add_machine_code(cache, keep(cache, code, now));
	intern_item(&cache->failures, address)->time = now;
	return NULL;
}

const struct v8_code *v8_find_machine_code(struct v8_code_cache *cache, struct v8_frame frame,
					   uint64_t address)
{
	struct v8_heap *heap = cache->functions.heap;
	struct cached_code *cached = machine_code_at(cache, address);

	if (!cached || !is_there_after(heap, cached, frame.time)) {
		if (has_agreed_before(cached, frame))
			return cached->code;
		cached = read_machine_code(cache, frame.time, address);
	}
	if (!cached)
		return NULL;
	bool needs_proof = frame.time < cached->since ||
			   (cached->code->kind == V8_CODE_BASELINE && frame.bytecode);

	return !needs_proof || agrees(heap, cached->code, frame) ? believe(cached, frame) : NULL;
}

const struct v8_code *v8_last_machine_code(struct v8_code_cache *cache, uint64_t time,
					   uint64_t address)
{
	struct cached_code *cached = machine_code_at(cache, address);

	if (!cached)
		cached = read_machine_code(cache, time, address);
	return cached ? cached->code : NULL;
}
