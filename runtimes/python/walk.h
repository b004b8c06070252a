// runtimes/python/walk.h: the walk over a thread's Python frames, at the instant of a sample.
//
// The BPF program, the preloaded library and the tracer all compile this one walk. Each defines
// python_read and python_write, and calls python_step until that returns false. So the walk is a
// state machine with no loop that the verifier cannot bound. It allocates nothing, touches the
// process only through python_read, and stays within its own memory whatever the layout says.
//
// It looks through each interpreter's list of thread states for the one with the thread's
// pthread_t. Unlike the thread-local pointer to it, that entry stays while the GIL is released, and
// can be found from outside. Then it follows the chain of frames, and writes a capture (capture.h).
#pragma once

#include "runtimes/python/walk_code.h"

static inline void python_write_frames(const struct python_walk *walk, uint32_t count)
{
	uint32_t size = sizeof(uint64_t) + count * sizeof(struct python_frame);

	walk->state->frames.runtime = walk->target->runtime;
	walk->state->frames.header = (struct python_piece){ PYTHON_PIECE_FRAMES, .size = size };
	python_write(walk, &walk->state->frames, sizeof(struct python_piece) + size);
}

static inline void python_add_frame(const struct python_walk *walk)
{
	struct python_state *state = walk->state;

	state->frames.items[state->frame_count++ % PYTHON_FRAMES_PER_PIECE] = state->found;
	if (state->frame_count % PYTHON_FRAMES_PER_PIECE == 0)
		python_write_frames(walk, PYTHON_FRAMES_PER_PIECE);
}

static inline void python_enter_cframe(const struct python_walk *walk, uint64_t cframe)
{
	const struct python_layout *layout = &walk->target->layout;
	struct python_state *state = walk->state;

	state->cframe = cframe;
	state->outer_cframe = python_word_at(walk, cframe + layout->cframe_previous);
	state->outer_frame = python_word_at(walk, state->outer_cframe + layout->cframe_frame);
}

// Notes whether the frame at `address`, which is in `scratch`, ends a call. False for a shim.
static inline bool python_find_call(const struct python_walk *walk, uint64_t address)
{
	const struct python_layout *layout = &walk->target->layout;
	struct python_state *state = walk->state;
	uint8_t frame_state = python_field(state->scratch, layout->frame_state);

	if (layout->calls == PYTHON_CALL_PER_FRAME) {
		// throw() also links in the generators that are waiting for the one that runs.
		state->found.flags =
			frame_state == layout->frame_running_state ? PYTHON_ENDS_CALL : 0;
	} else if (layout->calls == PYTHON_CALL_HAS_CFRAME) {
		if (state->frame != state->outer_frame)
			return true;
		state->found.flags = PYTHON_ENDS_CALL;
		state->found.call = state->cframe;
		python_enter_cframe(walk, state->outer_cframe);
	} else if (frame_state >= PYTHON_OWNER_IS_EVAL_LOOP) {
		state->found.flags = PYTHON_ENDS_CALL;
		state->found.call = address;
		return false;
	}
	return true;
}

// Reads the frame that is in `scratch`, and then its code object, which may overwrite that.
static inline bool python_find_position(const struct python_walk *walk)
{
	const struct python_layout *layout = &walk->target->layout;
	struct python_state *state = walk->state;
	uint64_t code = python_field(state->scratch, layout->frame_code) & ~PYTHON_POINTER_TAGS;
	uint64_t instruction = python_field(state->scratch, layout->frame_instruction);
	uint32_t copy = python_field(state->scratch, layout->frame_bytecode_copy);

	if (layout->calls == PYTHON_CALL_PER_FRAME) {
		state->found.offset = instruction * layout->frame_index_unit;
	} else {
		state->found.offset = instruction - (code + layout->code_size);
	}
	if (layout->frame_bytecode_copy && copy) {
		// The array of copies starts with its size.
		uint64_t copies = python_word_at(walk, code + layout->code_bytecode_copies);

		state->found.offset =
			instruction - python_word_at(walk, copies + (copy + 1ULL) * sizeof(copies));
	}
	return python_read_code(walk, code);
}

static inline void python_note_code(const struct python_walk *walk)
{
	const struct python_layout *layout = &walk->target->layout;
	struct python_state *state = walk->state;
	uint64_t key = python_described_key(state);

	// From 3.13 the interpreter puts code of its own under an __init__. That has no file.
	if (!state->code_end.first_line && python_field(state->code, layout->code_name) ==
						   python_field(state->code, layout->code_file))
		return;
	state->found.code = state->code_address;
	state->found.fingerprint = state->code_end.fingerprint;
	if (*python_described_slot(walk, key, 0) != (uint32_t)key &&
	    *python_described_slot(walk, key, 1) != (uint32_t)key)
		python_describe(walk);
}

static inline void python_step_frame(const struct python_walk *walk)
{
	const struct python_layout *layout = &walk->target->layout;
	struct python_state *state = walk->state;
	uint64_t address = state->frame;
	bool is_read = python_read_through(walk, state->scratch, layout->frame_state, address);

	state->found = (struct python_frame){ 0 };
	state->frame = python_field(state->scratch, layout->frame_previous);
	if (is_read && python_find_call(walk, address)) {
		is_read = python_find_position(walk);
		if (is_read)
			python_note_code(walk);
	}
	if (!is_read) {
		state->found = (struct python_frame){ .flags = PYTHON_BROKEN };
		state->frame = 0;
		walk->memo->thread_states[state->thread_slot % PYTHON_THREAD_SLOTS] = 0;
	}
	python_add_frame(walk);
}

// Copies a thread state to `scratch`. If it is the sampled thread's, its frames come next.
static inline bool python_try_thread_state(const struct python_walk *walk, uint64_t address)
{
	const struct python_layout *layout = &walk->target->layout;
	struct python_state *state = walk->state;

	if (!python_read_through(walk, state->scratch, layout->thread_id, address))
		return false;
	if (state->thread - python_field(state->scratch, layout->thread_id) >=
		    PYTHON_PTHREAD_SIZE ||
	    python_field(state->scratch, layout->thread_interpreter) != state->interpreter)
		return true;
	state->frame = python_field(state->scratch, layout->thread_frame);
	if (layout->calls == PYTHON_CALL_HAS_CFRAME)
		python_enter_cframe(walk, state->frame);
	if (layout->thread_has_cframe)
		state->frame = python_word_at(walk, state->frame + layout->cframe_frame);
	return true;
}

static inline void python_step_thread_state(const struct python_walk *walk)
{
	struct python_state *state = walk->state;
	uint64_t address = state->thread_state;

	state->thread_state = 0;
	if (!python_try_thread_state(walk, address))
		return;
	if (state->frame)
		walk->memo->thread_states[state->thread_slot % PYTHON_THREAD_SLOTS] = address;
	else
		state->thread_state =
			python_field(state->scratch, walk->target->layout.thread_next);
}

// A thread may have frames in several. The newest comes first, and is usually the one called.
static inline void python_step_interpreter(const struct python_walk *walk)
{
	const struct python_layout *layout = &walk->target->layout;
	struct python_state *state = walk->state;
	uint64_t interpreter = state->next_interpreter;

	state->interpreter = interpreter;
	state->next_interpreter = python_word_at(walk, interpreter + layout->interpreter_next);
	state->thread_slot = python_mix(state->thread, interpreter);
	python_try_thread_state(
		walk, walk->memo->thread_states[state->thread_slot % PYTHON_THREAD_SLOTS]);
	if (!state->frame)
		state->thread_state =
			python_word_at(walk, interpreter + layout->interpreter_threads);
}

// `thread` is an address at most PYTHON_PTHREAD_SIZE after the thread's pthread_t, as its thread
// pointer is. Code objects are described anew when `salt` changes. So it must differ between
// processes that share a memo, and should change now and then, in case a capture was lost.
static inline void python_begin(const struct python_walk *walk, uint64_t thread, uint64_t salt)
{
	const struct python_target *target = walk->target;
	struct python_state *state = walk->state;

	__builtin_memset(state, 0, __builtin_offsetof(struct python_state, found));
	state->thread = thread;
	state->salt = salt;
	state->code_address = 0;
	state->code_type = UINT64_MAX;
	state->next_interpreter =
		python_word_at(walk, target->runtime + target->layout.runtime_interpreters);
}

// A salt for a process, which changes about once a second.
static inline uint64_t python_salt(uint32_t pid, uint64_t nanoseconds)
{
	return (uint64_t)pid << 32 ^ nanoseconds >> 30;
}

// Call it at most PYTHON_MAX_STEPS times.
static inline bool python_step(const struct python_walk *walk)
{
	const struct python_state *state = walk->state;

	if (!state->lines_left && state->frame_count >= PYTHON_MAX_FRAMES)
		return false;
	if (state->lines_left)
		python_step_lines(walk);
	else if (state->frame)
		python_step_frame(walk);
	else if (state->thread_state)
		python_step_thread_state(walk);
	else if (state->next_interpreter)
		python_step_interpreter(walk);
	else
		return false;
	return true;
}

static inline void python_end(const struct python_walk *walk)
{
	uint32_t count = walk->state->frame_count % PYTHON_FRAMES_PER_PIECE;

	if (count)
		python_write_frames(walk, count);
}
