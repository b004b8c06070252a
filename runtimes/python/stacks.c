// One native call of the eval loop runs one Python frame up to 3.10, and any number later. They go
// just outside that call's native frame. From 3.11 the capture has an address within that frame,
// which proves the match. Before, the calls are counted.
//
// The thread may have been linking or unlinking a frame. A call of the loop that is being entered
// or left has no Python frames, and stays a native frame. Any other call whose frames are not known
// gets an unknown function, so that its time does not seem to be its caller's own.
#include "runtimes/python/stacks.h"

struct merge {
	struct python_stacks *python;
	const struct unwind_target *target;
	const stack_frame_list *native;
	size_t next; // The first captured frame that has not been placed.
};

void python_stacks_deinit(struct python_stacks *python)
{
	python_codes_deinit(&python->codes);
	vector_free(&python->eval_loop);
	vector_free(&python->captured);
	vector_free(&python->merged);
}

static const struct eval_loop_part *part_of(const struct merge *merge, size_t index)
{
	const struct stack_frame *frame = &merge->native->items[index];

	return frame->kind == STACK_FRAME_NATIVE
		       ? eval_loop_part_at(&merge->python->eval_loop, stack_frame_code(frame))
		       : NULL;
}

static bool is_call_of_loop(const struct merge *merge, size_t index)
{
	const struct eval_loop_part *part = part_of(merge, index);

	return part && !part->is_instruction;
}

// Whether an address is in a native frame's part of the stack.
static bool holds(const struct merge *merge, size_t index, uint64_t address)
{
	const struct stack_frame *frame = &merge->native->items[index];
	size_t caller = index + 1;

	while (caller < merge->native->count && !merge->native->items[caller].sp)
		caller++;
	return frame->kind == STACK_FRAME_NATIVE && frame->sp && frame->sp <= address &&
	       caller < merge->native->count && address < merge->native->items[caller].sp;
}

// The last captured frame of the next call, or NULL if the capture ends before that.
static const struct python_frame *end_of_next_call(const struct merge *merge)
{
	const python_frame_list *captured = &merge->python->captured;

	for (size_t i = merge->next; i < captured->count; i++) {
		if (captured->items[i].flags & PYTHON_BROKEN)
			break;
		if (captured->items[i].flags & PYTHON_ENDS_CALL)
			return &captured->items[i];
	}
	return NULL;
}

// With `-X perf`, each call of the loop goes through a stub that a perf map names.
static bool is_named_by_stub(const struct merge *merge, size_t index)
{
	const struct unwind_target *target = merge->target;
	const struct stack_frame *caller = &merge->native->items[index + 1];
	struct code code;

	return index + 1 < merge->native->count && caller->kind == STACK_FRAME_JIT &&
	       target->find_code(target->context, stack_frame_code(caller), &code) &&
	       code.function_start;
}

static void place_through(struct merge *merge, const struct python_frame *last)
{
	struct python_stacks *python = merge->python;

	for (; &python->captured.items[merge->next] <= last; merge->next++) {
		const struct python_frame *frame = &python->captured.items[merge->next];

		if (frame->code)
			vector_push(&python->merged, python_codes_name(&python->codes, frame));
	}
}

static void place_unknown(struct merge *merge)
{
	struct python_stacks *python = merge->python;

	vector_push(&python->merged,
		    script_frame(script_functions_unknown(python->codes.functions), 0));
}

// Marks merged frames, from that of a call of the loop inwards, as running a Python frame.
static void mark_interpreter(struct merge *merge, size_t index, size_t merged_index)
{
	struct stack_frame *call = &merge->python->merged.items[merged_index];
	const struct eval_loop_part *inner = index ? part_of(merge, index - 1) : NULL;

	call->is_interpreter = true;
	if (inner && inner->is_instruction)
		call[-1].is_interpreter = true;
}

// Adds the frames of the call of the loop that has just been added, which end with `last`. If that
// is NULL they are not known.
static void place_call(struct merge *merge, size_t index, const struct python_frame *last)
{
	stack_frame_list *merged = &merge->python->merged;
	size_t count = merged->count;

	if (last)
		place_through(merge, last);
	else
		place_unknown(merge);
	if (merged->count == count)
		return;
	mark_interpreter(merge, index, count - 1);
	merged->count -= is_named_by_stub(merge, index);
}

static bool is_cut(const struct merge *merge)
{
	return merge->python->captured.count == PYTHON_MAX_FRAMES;
}

// Where the native stack ends early, the Python frames that lie beyond it follow a gap.
static void place_rest(struct merge *merge)
{
	stack_frame_list *merged = &merge->python->merged;
	size_t count = merged->count;

	if (count && vector_last(merged)->is_thread_root)
		return;
	vector_push(merged, (struct stack_frame){ .kind = STACK_FRAME_GAP });
	for (const struct python_frame *last; (last = end_of_next_call(merge));)
		place_through(merge, last);
	if (merged->count == count + 1)
		merged->count = count;
}

static void merge_by_address(struct merge *merge)
{
	const python_frame_list *captured = &merge->python->captured;
	const struct python_frame *last = end_of_next_call(merge);
	bool may_be_entering = last != NULL;

	for (size_t i = 0; i < merge->native->count; i++) {
		vector_push(&merge->python->merged, merge->native->items[i]);
		if (last && holds(merge, i, last->call)) {
			place_call(merge, i, last);
			last = end_of_next_call(merge);
			may_be_entering = false;
		} else if (is_call_of_loop(merge, i) && i + 1 < merge->native->count) {
			if (!last && is_cut(merge))
				place_through(merge, vector_last(captured));
			if (!may_be_entering)
				place_call(merge, i, NULL);
			may_be_entering = false;
		}
	}
	place_rest(merge);
}

static size_t count_native_calls(const struct merge *merge)
{
	size_t count = 0;

	for (size_t i = 0; i < merge->native->count; i++)
		count += is_call_of_loop(merge, i);
	return count;
}

// Keeps only the native frames inside the innermost call of the loop, whose order is certain.
static void merge_without_match(struct merge *merge)
{
	stack_frame_list *merged = &merge->python->merged;

	for (size_t i = 0; i < merge->native->count; i++) {
		vector_push(merged, merge->native->items[i]);
		if (is_call_of_loop(merge, i)) {
			place_call(merge, i, end_of_next_call(merge));
			break;
		}
	}
	place_rest(merge);
}

static void merge_by_count(struct merge *merge)
{
	const python_frame_list *captured = &merge->python->captured;
	size_t native_calls = count_native_calls(merge), calls = 0;

	vector_each (frame, captured)
		calls += frame->flags == PYTHON_ENDS_CALL;
	if (native_calls < calls) {
		merge_without_match(merge);
		return;
	}
	// The chain may end early: at the limit, or in 3.9 at a generator that is passing on a
	// throw().
	bool is_whole = vector_last(captured)->flags == PYTHON_ENDS_CALL && !is_cut(merge);
	bool is_entering = is_whole && native_calls == calls + 1;

	// Frames that are not running, inside the innermost that is, are being entered or left.
	merge->next = end_of_next_call(merge) ? end_of_next_call(merge) - captured->items : 0;
	for (size_t i = 0; i < merge->native->count; i++) {
		vector_push(&merge->python->merged, merge->native->items[i]);
		if (!is_call_of_loop(merge, i))
			continue;
		if (!is_entering)
			place_call(merge, i, end_of_next_call(merge));
		is_entering = false;
	}
}

static struct bytes find_capture(const struct unwind_target *target)
{
	for (size_t i = 0; i < target->range_count; i++) {
		if (target->ranges[i].start == PYTHON_CAPTURE_ADDRESS)
			return target->ranges[i].bytes;
	}
	return (struct bytes){ 0 };
}

void python_stacks_merge(struct python_stacks *python, const struct unwind_target *target,
			 stack_frame_list *frames)
{
	struct merge merge = { python, target, .native = frames };

	python_codes_read(&python->codes, find_capture(target), &python->captured);
	if (!python->captured.count)
		return;
	python->merged.count = 0;
	if (python->codes.target.layout.calls == PYTHON_CALL_PER_FRAME)
		merge_by_count(&merge);
	else
		merge_by_address(&merge);
	vector_resize(frames, python->merged.count);
	if (frames->count)
		memcpy(frames->items, python->merged.items, frames->count * sizeof(*frames->items));
}
