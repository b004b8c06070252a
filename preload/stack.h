// preload/stack.h: copies the stack of the calling thread into a message.
#pragma once

#include "preload/message.h"

// `signal_stack` is the thread's alternate stack. The message must have its registers already.
void stack_copy(struct message_writer *writer, const struct sampled_thread *thread, uintptr_t sp,
		const stack_t *signal_stack);
