// Each process has two trees of address ranges: its sampled blocks from the allocator, and all its
// anonymous mappings. A block is freed whole. A mapping may be unmapped piece by piece, so several
// ranges can belong to one block. Whatever is allocated over an older range proves that one gone.
#include "record/pipeline/heap.h"

#include <math.h>
#include <search.h>
#include <sys/param.h>

struct block {
	struct trace_heap_change row; // As it would be restated now.
	uint32_t walk; // The last that has met it.

	// Only if blocks are carried over.
	struct thread *thread;
	struct walked_stack stack;
};

struct range {
	uint64_t start, end;
	uint64_t sequence;
	struct block *block; // NULL for a mapping that is not sampled.
	bool is_mapping;
};

struct process_heap {
	void *blocks, *mappings; // For tsearch.
	uint32_t walk; // Counts the walks over both.
};

// What a walk over a tree needs.
struct visit {
	struct heap_tracker *tracker;
	struct process *process;
	uint64_t time;
};

void heap_tracker_deinit(struct heap_tracker *tracker)
{
	vector_free(&tracker->unused_numbers);
}

// Ranges that overlap are equal.
static int compare_ranges(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	return (a->start >= b->end) - (a->end <= b->start);
}

static struct range *find_range(void *const *tree, uint64_t start, uint64_t end)
{
	struct range **found = tfind(&(struct range){ start, .end = end }, tree, compare_ranges);

	return found ? *found : NULL;
}

static void add_range(void **tree, struct range range)
{
	if (range.start >= range.end)
		return;
	struct range *copy = mem_zalloc(sizeof(*copy));

	*copy = range;
	if (!tsearch(copy, tree, compare_ranges))
		mem_exhausted();
}

// Takes that many bytes from the range's block. Returns how many are left; with none it is gone.
static uint64_t shrink_block(struct block *block, uint64_t bytes)
{
	struct trace_heap_change *row = &block->row;
	uint64_t left = row->size - MIN(row->size, bytes);

	if (left) {
		row->unsampled_bytes = (__uint128_t)row->unsampled_bytes * left / row->size;
		return row->size = left;
	}
	vector_free(&block->stack.frames);
	free(block->thread);
	free(block);
	return 0;
}

static void destroy_range(void *item)
{
	struct range *range = item;

	if (range->block)
		shrink_block(range->block, range->end - range->start);
	free(range);
}

void process_heap_destroy(struct process_heap *heap)
{
	if (!heap)
		return;
	tdestroy(heap->blocks, destroy_range);
	tdestroy(heap->mappings, destroy_range);
	free(heap);
}

static void write_release(struct heap_tracker *tracker, struct trace_heap_change row)
{
	writer_add(tracker->writer, &row);
	if (!row.size)
		vector_push(&tracker->unused_numbers, row.block);
}

// What is to go from a tree.
struct release {
	uint64_t start, end;
	uint64_t began; // Ranges from this sequence number on are newer, and stay.
	uint64_t time;
};

static void cut_range(struct heap_tracker *tracker, void **tree, struct range *found,
		      struct release release)
{
	struct range whole = *found, before = whole, after = whole;

	tdelete(found, tree, compare_ranges);
	free(found);
	before.end = whole.is_mapping ? MAX(whole.start, release.start) : whole.start;
	after.start = whole.is_mapping ? MIN(whole.end, release.end) : whole.end;
	add_range(tree, before);
	add_range(tree, after);
	if (!whole.block)
		return;
	struct trace_heap_change row = { release.time, HEAP_FREED,
					 .block = whole.block->row.block };

	row.size = shrink_block(whole.block, after.start - before.end);
	write_release(tracker, row);
}

// The search finds the topmost range that overlaps, so this recurses no deeper than the tree is.
static void release_ranges(struct heap_tracker *tracker, void **tree, struct release release)
{
	struct range *found;

	while (release.start < release.end &&
	       (found = find_range(tree, release.start, release.end))) {
		struct release below = release;

		if (found->sequence < release.began) {
			cut_range(tracker, tree, found, release);
			continue;
		}
		below.end = found->start;
		release.start = found->end;
		release_ranges(tracker, tree, below);
	}
}

static void **tree_for(struct process *process, const struct observed_heap *change)
{
	process->heap = process->heap ?: mem_zalloc(sizeof(*process->heap));
	return change->is_mapping ? &process->heap->mappings : &process->heap->blocks;
}

static struct range range_of(const struct observed_heap *change)
{
	return (struct range){ change->address, change->address + MAX(change->size, 1),
			       change->sequence, .is_mapping = change->is_mapping };
}

bool heap_apply(struct heap_tracker *tracker, struct process *process,
		const struct observation *observed)
{
	const struct observed_heap *change = observed->sample.heap;

	if (process->end)
		return false;
	void **tree = tree_for(process, change);
	struct range added = range_of(change);
	struct release old = { change->old_address, change->old_address + MAX(change->old_size, 1),
			       change->began, observed->time };
	// If it moves a mapping that is not here, that is one of a file.
	bool is_anonymous = !change->old_address || find_range(tree, old.start, old.end);

	if (change->old_address)
		release_ranges(tracker, tree, old);
	if (!change->address)
		return false;
	release_ranges(tracker, tree,
		       (struct release){ added.start, added.end, UINT64_MAX, observed->time });
	if (is_anonymous && !change->thinning)
		add_range(tree, added);
	return is_anonymous && change->thinning;
}

// The library counts one byte more for each allocation. Counts are whole, so what is rounded off
// one goes to the next.
static void weigh(struct heap_tracker *tracker, const struct observed_heap *change,
		  struct trace_heap_change *row)
{
	double points = (change->size + 1.0) / tracker->interval; // That it has, on average.
	double count = change->thinning / (tracker->interval == 1 ? 1 : -expm1(-points));

	row->size = change->size;
	row->unsampled_bytes = llround(MIN((count - 1) * change->size, 0x1p62));
	row->count = llround(MIN(count, 0x1p62) + (count > 1 ? tracker->count_remainder : 0));
	tracker->count_remainder += MIN(count, 0x1p62) - row->count;
}

void heap_add_block(struct heap_tracker *tracker, struct process *process,
		    const struct observation *observed, struct heap_origin origin)
{
	const struct observed_heap *change = observed->sample.heap;
	struct range range = range_of(change);
	struct block *block = range.block = mem_zalloc(sizeof(*block));
	bool reuses_number = tracker->unused_numbers.count;

	block->row = (struct trace_heap_change){
		.time = observed->time,
		.kind = HEAP_ALLOCATED,
		.block = reuses_number
				 ? tracker->unused_numbers.items[--tracker->unused_numbers.count]
				 : ++tracker->block_count,
		.thread = origin.thread_id,
		.stack = origin.stack_id,
	};
	weigh(tracker, change, &block->row);
	writer_add(tracker->writer, &block->row);
	add_range(tree_for(process, change), range);
	if (!tracker->carries_over)
		return;
	block->thread = mem_zalloc(sizeof(*block->thread));
	*block->thread = *origin.thread;
	block->stack.root = origin.stack->root;
	vector_each (frame, &origin.stack->frames)
		vector_push(&block->stack.frames, *frame);
}

// The block of a node, if a walk over the trees meets it for the first time.
static struct block *first_visit(const void *node, VISIT order, const struct visit *visit)
{
	struct block *block = (*(struct range *const *)node)->block;
	uint32_t walk = visit->process->heap->walk;

	if (!block || (order != postorder && order != leaf) || block->walk == walk)
		return NULL;
	block->walk = walk;
	return block;
}

static void each_block(struct visit visit, void (*action)(const void *, VISIT, void *))
{
	struct process_heap *heap = visit.process->heap;

	if (!heap)
		return;
	heap->walk++;
	twalk_r(heap->blocks, action, &visit);
	twalk_r(heap->mappings, action, &visit);
}

static void leave_block(const void *node, VISIT order, void *context)
{
	const struct visit *visit = context;
	const struct block *block = first_visit(node, order, visit);

	if (block)
		write_release(visit->tracker,
			      (struct trace_heap_change){ visit->time, HEAP_LEFT,
							  .block = block->row.block });
}

void heap_on_process_end(struct heap_tracker *tracker, struct process *process, uint64_t time)
{
	each_block((struct visit){ tracker, process, time }, leave_block);
	process_heap_destroy(TAKE(process->heap));
}

// Where other code has been mapped since, a frame is no longer known.
static void forget_replaced_frames(struct process *process, struct block *block)
{
	vector_each (frame, &block->stack.frames) {
		if (frame->kind != STACK_FRAME_NATIVE)
			continue;
		const struct mapping *mapping =
			address_space_peek(&process->space, stack_frame_code(frame));

		if (!mapping || mapping->time > block->row.time)
			*frame = (struct stack_frame){ .kind = STACK_FRAME_GAP };
	}
}

static void restate_block(const void *node, VISIT order, void *context)
{
	const struct visit *visit = context;
	struct stack_builder *stacks = visit->tracker->stacks;
	struct block *block = first_visit(node, order, visit);

	if (!block)
		return;
	forget_replaced_frames(visit->process, block);
	block->row.kind = HEAP_CARRIED_OVER;
	block->row.thread =
		trace_tables_thread(stacks->tables, visit->process, block->thread, NULL);
	block->row.stack =
		stack_builder_build(stacks, visit->process, block->row.time, &block->stack);
	writer_add(visit->tracker->writer, &block->row);
}

void heap_set_resident_size(struct heap_tracker *tracker, uint64_t size, uint64_t time)
{
	tracker->resident_size = size;
	writer_add(tracker->writer,
		   &(struct trace_heap_change){ time, HEAP_RESIDENT, .size = size });
}

void heap_carry_over(struct heap_tracker *tracker, struct processes *processes, uint64_t time)
{
	if (tracker->interval)
		heap_set_resident_size(tracker, tracker->resident_size, time);
	vector_each (entry, &processes->by_pid)
		each_block((struct visit){ tracker, entry->process, time }, restate_block);
}
