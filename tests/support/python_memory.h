// tests/support/python_memory.h: runs all that reads a Python process, on arbitrary bytes. It is
// shared by a test and a fuzzer.
#pragma once

#include "runtimes/python/stacks.h"

enum {
	NOISE_NATIVE_FRAMES = 16
};

// The bytes repeat through the lower half of the addresses, so that most pointers lead somewhere.
static inline size_t read_noise(void *context, uint64_t address, void *out, size_t size)
{
	const struct bytes *noise = context;

	for (size_t i = 0; i < size; i++)
		((uint8_t *)out)[i] = noise->data[(address + i) % noise->size];
	return address <= INT64_MAX ? size : 0;
}

static inline bool find_no_code(void *context, uint64_t address, struct code *out)
{
	(void)context;
	*out = (struct code){ .function_start = address };
	return true;
}

// Returns the number of Python frames among those of a stack that is made of the noise.
static inline size_t merge_into_noise(struct python_stacks *python, struct bytes noise,
				      struct bytes capture)
{
	struct memory_range range = { PYTHON_CAPTURE_ADDRESS, capture };
	struct unwind_target target = { .ranges = &range,
					.range_count = 1,
					.find_code = find_no_code };
	SCOPED(vector_free) stack_frame_list frames = { 0 };
	size_t count = 0;

	for (size_t i = noise.data[0] % NOISE_NATIVE_FRAMES; i < NOISE_NATIVE_FRAMES; i++) {
		uint8_t byte = noise.data[i * 8 % noise.size] + i;

		vector_push(&frames, (struct stack_frame){ .address = byte % 4,
							   .sp = byte & 4 ? i * 256 : 0,
							   .kind = byte & 8 ? STACK_FRAME_NATIVE
									    : STACK_FRAME_JIT,
							   .is_thread_root = byte & 16 });
	}
	python_stacks_merge(python, &target, &frames);
	vector_each (frame, &frames)
		count += frame->kind == STACK_FRAME_SCRIPT;
	return count;
}

// Takes the noise as a process's memory, and then as a capture. Returns the number of frames.
static inline size_t read_python_from_noise(struct python_layout layout, struct bytes noise)
{
	SCOPED(script_functions_deinit) struct script_functions functions = { .object_name = "" };
	SCOPED(python_stacks_deinit)
	struct python_stacks python = {
		.codes = { { .layout = layout }, { read_noise, &noise }, .functions = &functions }
	};
	SCOPED(vector_free) byte_buffer capture = { 0 };
	AUTO(free) struct python_memo *memo = python_memo_create();

	vector_push(&python.eval_loop, (struct eval_loop_part){ 1, 3, false });
	vector_push(&python.eval_loop, (struct eval_loop_part){ 3, 4, true });
	python_remote_capture(
		&(struct python_remote){ &python.codes.target, python.codes.memory, &capture },
		memo, 1, 1024);
	return merge_into_noise(&python, noise, buffer_bytes(&capture)) +
	       merge_into_noise(&python, noise, noise);
}
