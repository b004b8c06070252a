// preload/python.h: captures the calling thread's Python frames. All of it is async-signal-safe.
#pragma once

#include "preload/message.h"

// At the start of a program: before its mappings are sent, and after.
void python_forget_answer(void);
void python_hasten_answer(void);

// Adds them to a message's body, if the process runs Python. That takes 4 KiB of stack.
void python_capture(struct message_writer *writer, const struct sampled_thread *thread);
