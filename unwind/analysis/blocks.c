#include "unwind/analysis/blocks.h"

#include <sys/param.h>

enum {
	USUAL_REGION_SIZE = 1 << 20,
	// A browser has 200 MiB of code without unwind data, and samples fall all over it.
	LARGE_GAP = 16 << 20,
	REGION_SIZE_IN_LARGE_GAP = 32 << 10,
	BYTES_PER_BUDGET = 32, // Decoding in order is that much cheaper than following a path.
	MAX_BLOCKS = 1 << 21,
};

struct edge {
	uint64_t from, to;
	enum flow flow;
};

typedef VECTOR(struct edge) edge_list;

static bool ends_block(enum flow flow)
{
	return flow == FLOW_STOP || flow >= FLOW_JUMP;
}

static void find_blocks(struct region *region, const struct listing *listing, edge_list *edges)
{
	AUTO(free) uint8_t *code = mem_zalloc(region->end - region->key);
	size_t size = listing->read(listing->context, region->key, code, region->end - region->key);
	uint64_t return_address = 0;
	bool is_between_blocks = true;

	for (size_t at = 0; at < size;) {
		uint64_t address = region->key + at;
		struct instruction instruction = listing->arch->decoder->decode(
			listing->decoder, (struct bytes){ code + at, size - at }, address,
			DECODE_FLOW);

		at += instruction.size;
		if (instruction.flow == FLOW_PADDING)
			continue;
		if (is_between_blocks && instruction.flow != FLOW_STOP)
			vector_push(&region->blocks,
				    (struct block){ .start = address,
						    .return_address = return_address });
		if (instruction.target >= region->key && instruction.target < region->end)
			vector_push(edges,
				    (struct edge){ address, instruction.target, instruction.flow });
		is_between_blocks = ends_block(instruction.flow);
		return_address = instruction.flow == FLOW_CALL ? region->key + at : 0;
	}
}

struct block *region_block_at(const struct region *region, uint64_t address)
{
	size_t count = vector_count_up_to(&region->blocks, start, address);

	return count ? &region->blocks.items[count - 1] : NULL;
}

static int compare_starts(const void *left, const void *right)
{
	const struct block *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

// What is called becomes a block even if the code before it seems to run into it.
static void mark_called(struct region *region, const edge_list *edges)
{
	SCOPED(intern_free) INTERN(struct { uint64_t key; }) inside = { 0 };

	vector_each (edge, edges) {
		if (edge->flow != FLOW_CALL)
			continue;
		struct block *block = region_block_at(region, edge->to);

		if (block && block->start == edge->to)
			block->is_called = true;
		else
			intern_id(&inside, edge->to);
	}
	vector_each (target, &inside)
		vector_push(&region->blocks,
			    (struct block){ .start = target->key, .is_called = true });
	if (inside.count)
		vector_sort(&region->blocks, compare_starts);
}

// A conditional branch stays within a function, unless it passes the start of one. A plain jump may
// be a tail call, so it counts only if it goes into the middle of a neighbouring block.
static bool stays_in_function(const struct edge *edge, const struct block *to, size_t crossed)
{
	return edge->flow == FLOW_BRANCH ||
	       (edge->flow == FLOW_JUMP && crossed == 1 && to->start != edge->to);
}

static void mark_joined(struct region *region, const edge_list *edges)
{
	struct block *blocks = region->blocks.items;
	size_t count = region->blocks.count, joined_until = 0;
	// For each block: the next one that is called, and the furthest that a branch ties it to.
	AUTO(free) size_t *next_called = mem_array(count, sizeof(size_t));
	AUTO(free) size_t *furthest = mem_array(count, sizeof(size_t));

	for (size_t i = count, next = count; i--;) {
		next_called[i] = next;
		next = blocks[i].is_called ? i : next;
	}
	vector_each (edge, edges) {
		const struct block *from = region_block_at(region, edge->from);
		const struct block *to = region_block_at(region, edge->to);

		if (!from || !to)
			continue;
		size_t first = MIN(from, to) - blocks, last = MAX(from, to) - blocks;

		if (last < next_called[first] && stays_in_function(edge, to, last - first))
			furthest[first] = MAX(furthest[first], last);
	}
	for (size_t i = 0; i < count; i++) {
		blocks[i].is_joined = i && i <= joined_until;
		joined_until = MAX(joined_until, furthest[i]);
	}
}

const struct region *regions_find(struct regions *regions, struct listing *listing,
				  uint64_t address)
{
	SCOPED(vector_free) edge_list edges = { 0 };
	struct unwind_entry gap;

	if (!listing->binary || !listing->budget ||
	    !binary_find_gap(listing->binary, address, &gap))
		return NULL;
	uint64_t size =
		gap.end - gap.start > LARGE_GAP ? REGION_SIZE_IN_LARGE_GAP : USUAL_REGION_SIZE;
	uint64_t aligned = address - address % size;
	struct region *region = intern_item(&regions->table, MAX(gap.start, aligned));

	if (!region->end) {
		region->end = aligned + MIN(gap.end - aligned, size);
		listing->budget -=
			MIN(listing->budget, (region->end - region->key) / BYTES_PER_BUDGET);
		find_blocks(region, listing, &edges);
		mark_called(region, &edges);
		mark_joined(region, &edges);
		regions->block_count += region->blocks.count;
	}
	return region;
}

bool regions_have_call_to(struct regions *regions, struct listing *listing, uint64_t address)
{
	struct unwind_entry gap;

	// There the regions are too small to hold many callers, and are not worth decoding for
	// this.
	if (!binary_find_gap(listing->binary, address, &gap) || gap.end - gap.start > LARGE_GAP)
		return false;
	const struct region *region = regions_find(regions, listing, address);
	const struct block *block = region ? region_block_at(region, address) : NULL;

	return block && block->start == address && block->is_called;
}

void regions_free(struct regions *regions)
{
	vector_each (region, &regions->table)
		vector_free(&region->blocks);
	intern_free(&regions->table);
	regions->block_count = 0;
}

void regions_bound_memory(struct regions *regions)
{
	if (regions->block_count > MAX_BLOCKS)
		regions_free(regions);
}
