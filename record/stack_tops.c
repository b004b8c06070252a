#include "record/stack_tops.h"

void stack_tops_learn(struct stack_tops *tops, uint32_t tid, const struct stack_frame *outermost)
{
	struct stack_top *top = &tops->by_tid[tid % STACK_TOP_SLOTS];
	bool is_known = outermost->is_thread_root;

	atomic_store_explicit(&top->sp, is_known ? outermost->sp : 0, memory_order_relaxed);
	atomic_store_explicit(&top->return_address, is_known ? outermost->address : 0,
			      memory_order_relaxed);
}

// The return address is just below the frame only on x86-64, so elsewhere nothing is trimmed.
void stack_tops_trim(const struct stack_tops *tops, struct observation *sample)
{
	const struct stack_top *top = &tops->by_tid[sample->tid % STACK_TOP_SLOTS];
	uint64_t top_sp = top->sp, expected = top->return_address, word;
	struct bytes *copy = &sample->sample.user.copy.from_sp;

	if (!expected || sample->sample.user.kind != USER_STACK_COPY)
		return;
	uint64_t sp = observed_registers(&sample->sample, &ARCH_NATIVE).value[ARCH_NATIVE.sp];

	if (memory_range_read_word((struct memory_range){ sp, *copy }, top_sp - sizeof(word),
				   &word) &&
	    word == expected)
		copy->size = top_sp - sp;
}
