// record/bpf/stacks.bpf.h: decides which memory of a sampled thread the unwinder will need, and the
// kernel's copy will lack.
//
// That copy begins at sp, and ends after a fixed size or at the first absent page. To add the rest
// of the stack one must know its top. The kernel knows that of a main thread and of a signal stack;
// the C library puts a thread's own data just above its stack; and Go describes its stacks in a g.
#pragma once

#include "record/bpf/holes.bpf.h"
#include "unwind/go_thread.h"

enum {
	MAX_REGIONS = 16,
	THREAD_SLOTS = 32,
	SIGNAL_FRAME_ALIGNMENT = 16,
	GO_SIGNAL_STACK = 32 << 10,
	LARGEST_SIGNAL_FRAME = 16 << 10, // With the registers of AMX or SVE.
};

_Static_assert(GO_SPAN_COUNT + 3 <= MAX_REGIONS, "with two stacks and a red zone");

struct region {
	__u64 start, end;
	bool ends_at_hole; // Its end is a guess.
};

// What is too costly to find out at each sample. Threads may share a slot.
struct known_thread {
	__u64 task, thread_pointer;
	__u64 stack_start; // Of the mapping that holds the thread pointer.
	struct holes holes;
};

// One for each CPU.
struct stack_finder {
	__u64 sp, g_register; // Of the stack that is being looked at.
	__u64 cursor; // For the callbacks of loops.
	__u32 root_slot;
	__u64 uncopied; // Where the kernel's copy will end.

	__u32 region_count;
	__u64 page_count;
	struct region regions[MAX_REGIONS];

	struct known_thread threads[THREAD_SLOTS];
};

// What each callback is given. The verifier requires that it be on the stack.
struct search {
	struct stack_finder *finder;
	struct task_struct *task;
	const struct capture_control *control;
};

static __u64 pages_in(__u64 start, __u64 end)
{
	return start < end ? (end - 1) / CAPTURE_PAGE - start / CAPTURE_PAGE + 1 : 0;
}

static __u64 next_page(__u64 address)
{
	return (address | (CAPTURE_PAGE - 1)) + 1;
}

// Not static, so that the verifier goes through it once, and not at each call.
__noinline int add_region(struct stack_finder *finder, __u64 start, __u64 end, bool ends_at_hole)
{
	if (!finder || start >= end)
		return 0;
	finder->regions[finder->region_count++ % MAX_REGIONS] =
		(struct region){ start, end, ends_at_hole };
	finder->page_count += pages_in(start, end);
	return 0;
}

static void forget_regions(struct stack_finder *finder)
{
	finder->region_count = finder->page_count = 0;
}

static struct known_thread *current_thread(struct stack_finder *finder)
{
	return &finder->threads[finder->root_slot % THREAD_SLOTS];
}

static bool is_near_top(__u64 sp, __u64 top)
{
	return top - sp <= CAPTURE_DEEPEST_STACK;
}

static long note_mapping_start(struct task_struct *task __attribute__((unused)),
			       struct vm_area_struct *mapping, __u64 *start)
{
	*start = mapping->vm_start;
	return 0;
}

// A fiber's stack may lie a little below a thread's, in another mapping.
static bool is_on_thread_stack(const struct search *search, __u64 thread_pointer)
{
	struct stack_finder *finder = search->finder;
	struct known_thread *known = current_thread(finder);
	__u64 task = bpf_get_current_pid_tgid(), start = 0;

	if (known->task != task || known->thread_pointer != thread_pointer) {
		if (bpf_find_vma(search->task, thread_pointer - 1, note_mapping_start, &start, 0))
			return true; // The lock is taken.
		known->task = task;
		known->thread_pointer = thread_pointer;
		known->stack_start = start;
	}
	return finder->sp >= known->stack_start;
}

// Thread-local variables lie between a stack and the thread pointer, and can be large. Once the
// unwinder has found the outermost frame, they are left out.
static __u64 lower_to_root(const struct search *search, __u64 top)
{
	const struct stack_finder *finder = search->finder;
	struct capture_root root = search->control->roots[finder->root_slot % CAPTURE_ROOT_SLOTS];

	if (finder->sp < root.sp && root.sp < top &&
	    read_user_word(root.sp - sizeof(__u64)) == root.return_address)
		return root.sp;
	return top;
}

// The top of the stack that the kernel or the C library made, if sp is on that. Otherwise 0.
static __u64 find_native_top(const struct search *search)
{
	__u64 sp = search->finder->sp, main_top = search->task->mm->start_stack;
	__u64 thread_pointer = THREAD_POINTER(search->task);

	if (is_near_top(sp, main_top))
		return main_top;
	// The x86-64 ABI has it point to itself. Go's own threads do not follow that.
	if (!is_near_top(sp, thread_pointer) ||
	    (IS_X86_64 && read_user_word(thread_pointer) != thread_pointer))
		return 0;

	__u64 top = lower_to_root(search, thread_pointer);

	return top - sp <= search->control->usual_copy || is_on_thread_stack(search, thread_pointer)
		       ? top
		       : 0;
}

static bool read_for_go(const void *context __attribute__((unused)), uint64_t address,
			uint64_t *out)
{
	return read_user(out, sizeof(*out), address);
}

// C and assembly code use g's register for other things, but on x86-64 the word below the thread
// pointer has it too.
static __u64 find_g(const struct search *search)
{
	__u64 g = search->finder->g_register, m = read_user_word(g + GO_G_M);

	if (!IS_X86_64 || (m && read_user_word(read_user_word(m + GO_M_G0) + GO_G_M) == m))
		return g;
	return read_user_word(THREAD_POINTER(search->task) - sizeof(g));
}

// Returns the top of the Go stack that holds sp, or 0. Adds the goroutine that the thread has left.
static __u64 follow_go(const struct search *search)
{
	struct stack_finder *finder = search->finder;
	struct go_span spans[GO_SPAN_COUNT];
	struct go_thread thread;

	// Go gives each of its threads a signal stack of this size. In other programs a register
	// may point anywhere, such as at a device, and is not followed.
	if (search->task->sas_ss_size != GO_SIGNAL_STACK ||
	    !go_thread_find(read_for_go, NULL, find_g(search), &thread))
		return 0;
	if (!go_thread_spans(&thread, finder->sp, CAPTURE_DEEPEST_STACK, spans))
		return thread.stack_high;
	for (unsigned i = 0; i < GO_SPAN_COUNT; i++)
		add_region(finder, spans[i].start, spans[i].start + spans[i].size, false);
	return finder->sp >= read_user_word(thread.g0 + GO_G_STACK_LOW)
		       ? read_user_word(thread.g0 + GO_G_STACK_HIGH)
		       : 0;
}

// The top of the stack that holds the finder's sp, or 0.
static __u64 find_top(const struct search *search)
{
	__u64 go_top = follow_go(search);

	return find_native_top(search) ?: go_top;
}

static long pass_present_page(__u32 index __attribute__((unused)), struct search *search)
{
	struct stack_finder *finder = search->finder;
	char byte;
	bool is_present = read_user(&byte, sizeof(byte), finder->cursor);

	finder->cursor = next_page(finder->cursor);
	return !is_present;
}

// Adds a stack from `start` to its top, if that is known and within reach.
static void add_stack(const struct search *search, __u64 sp, __u64 start, __u64 top)
{
	bool is_known = is_near_top(sp, top);

	add_region(search->finder, start, is_known ? top : sp + search->control->usual_copy,
		   !is_known);
}

// Adds the part of the sampled stack that the kernel will not copy. The two overlap, so that no
// word is split between them.
static void add_uncopied(struct search *search, __u64 sp, __u64 top)
{
	struct stack_finder *finder = search->finder;
	__u64 reach = sp + search->control->kernel_copy;
	bool fits = sp <= top && top <= reach;

	finder->cursor = sp;
	bpf_loop(pages_in(sp, fits ? top : reach - reach % CAPTURE_PAGE), pass_present_page, search,
		 0);
	finder->uncopied = finder->cursor;
	add_stack(search, sp, finder->uncopied, top);
}

static long try_signal_frame(__u32 index __attribute__((unused)), struct search *search)
{
	struct stack_finder *finder = search->finder;
	struct signal_context context;

	finder->cursor -= SIGNAL_FRAME_ALIGNMENT;
	if (!read_user(&context, sizeof(context), finder->cursor) || context.link ||
	    context.stack_start != search->task->sas_ss_sp ||
	    context.stack_size != search->task->sas_ss_size)
		return 0;
	finder->sp = read_user_word(finder->cursor + CONTEXT_SP);
	finder->g_register = read_user_word(finder->cursor + CONTEXT_G);
	return 1;
}

// Moves the finder to the stack that a signal interrupted. The kernel has saved the registers near
// the top of the signal stack, after a description of that stack.
static void leave_signal_stack(struct search *search, __u64 top)
{
	struct stack_finder *finder = search->finder;
	__u64 depth = top - finder->sp;

	finder->sp = 0;
	finder->cursor = (top - CONTEXT_SP) & -SIGNAL_FRAME_ALIGNMENT;
	bpf_loop((depth < LARGEST_SIGNAL_FRAME ? depth : LARGEST_SIGNAL_FRAME) /
			 SIGNAL_FRAME_ALIGNMENT,
		 try_signal_frame, search, 0);
}

// Lists the regions for a sample with the finder's sp and g_register, all but its red zone.
static void find_regions(struct search *search)
{
	struct stack_finder *finder = search->finder;
	__u64 sp = finder->sp, signal_stack = search->task->sas_ss_sp;
	__u64 signal_top = signal_stack + search->task->sas_ss_size;
	bool is_in_handler = signal_stack <= sp && sp < signal_top;

	forget_regions(finder);
	if (is_in_handler)
		leave_signal_stack(search, signal_top);

	__u64 top = finder->sp ? find_top(search) : 0;

	holes_refresh(&current_thread(finder)->holes, search->task, top);
	if (is_in_handler && finder->sp)
		add_stack(search, finder->sp, finder->sp - RED_ZONE, top);
	add_uncopied(search, sp, is_in_handler ? signal_top : top);
}
