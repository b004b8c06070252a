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
//
// A code object may be freed, and another made at its address, before the recorder gets to the
// sample. The process may even have ended. So names and line tables are captured too, once, and
// frames refer to them by a fingerprint that the next code object at that address will not have.
#pragma once

#include "runtimes/python/capture.h"
#include "runtimes/python/layout.h"

enum {
	PYTHON_MAX_STEPS = 4 * PYTHON_MAX_FRAMES,
	PYTHON_FRAMES_PER_PIECE = PYTHON_MAX_PIECE / sizeof(struct python_frame),
	PYTHON_DEEP_STACK = 128, // More frames than this take a notable time.
	PYTHON_DESCRIBED_SLOTS = 4096,
	PYTHON_THREAD_SLOTS = 256,
	PYTHON_PTHREAD_SIZE = 4096, // More than the C library's data for a thread.

	PYTHON_STRUCT_WORDS = 32, // Every offset of eight bits is within this.
	PYTHON_TAIL_WORDS = 16,
	PYTHON_POINTER_TAGS = 3,
	PYTHON_OWNER_IS_EVAL_LOOP = 3, // Or more.
	PYTHON_TEXT_IS_COMPACT = 1 << 3, // These follow the three bits of its kind.
	PYTHON_TEXT_IS_ASCII = 1 << 4,
};

// What one walk leaves for later ones. It may start as anything, and threads may share it.
struct python_memo {
	uint32_t described[PYTHON_DESCRIBED_SLOTS]; // Parts of fingerprints.
	uint64_t thread_states[PYTHON_THREAD_SLOTS];
};

struct python_text {
	uint64_t start, size, character_size;
};

struct python_state {
	uint64_t thread, salt; // See python_begin.

	// Where the walk goes next: the first of these that is not 0.
	uint64_t lines_left, lines_at;
	uint64_t frame, cframe;
	uint64_t thread_state;
	uint64_t next_interpreter;

	uint64_t interpreter;
	uint64_t thread_slot;
	uint64_t outer_cframe, outer_frame; // In 3.11, those of the next call outwards.
	uint64_t code_type; // Once it has been checked.
	uint64_t hashed_file, file_hash;
	uint64_t frame_count;

	struct python_frame found; // The frame that is being read.
	uint64_t code_address; // Of what `code` and `code_end` have.
	struct python_code_end code_end;
	uint64_t code[PYTHON_STRUCT_WORDS], scratch[PYTHON_STRUCT_WORDS];
	struct python_text text;

	struct {
		struct python_piece header;
		uint8_t bytes[PYTHON_MAX_PIECE];
	} piece;
	struct {
		struct python_piece header;
		uint64_t runtime;
		struct python_frame items[PYTHON_FRAMES_PER_PIECE];
	} frames;
};

struct python_walk {
	const struct python_target *target;
	struct python_memo *memo;
	struct python_state *state;
	void *context; // For the two functions below.
};

// The file that includes this one defines them. They fail unless they can do it all.
static bool python_read(const struct python_walk *walk, void *out, uint32_t size, uint64_t address);
static bool python_write(const struct python_walk *walk, const void *piece, uint32_t size);

static inline uint64_t python_word_at(const struct python_walk *walk, uint64_t address)
{
	uint64_t word = 0;

	return python_read(walk, &word, sizeof(word), address) ? word : 0;
}

// A field of a struct that has been copied. A narrower one is in the low bits.
static inline uint64_t python_field(const uint64_t *words, uint8_t offset)
{
	return words[offset / sizeof(*words)] >> offset % sizeof(*words) * 8;
}

// Copies a struct up to the word that holds a field.
static inline bool python_read_through(const struct python_walk *walk, uint64_t *words,
				       uint8_t field, uint64_t address)
{
	return python_read(walk, words, (field / sizeof(*words) + 1) * sizeof(*words), address);
}

static inline uint64_t python_mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 32;
}

// Sets the state's `text` to the characters of a string: none if it is not a plain one.
static inline bool python_find_text(const struct python_walk *walk, uint64_t address)
{
	const struct python_layout *layout = &walk->target->layout;
	struct {
		uint64_t length, hash, state;
	} string;

	if (!python_read(walk, &string, sizeof(string), address + layout->object_size))
		return false;
	uint64_t state = string.state >> layout->text_state_shift % 32, kind = state & 7;

	walk->state->text = (struct python_text){
		address + (state & PYTHON_TEXT_IS_ASCII ? layout->text_ascii : layout->text_other),
		state & PYTHON_TEXT_IS_COMPACT ? string.length * kind : 0, kind
	};
	return true;
}

// Of the length and the end of a string, which is where paths and qualified names differ.
static inline uint64_t python_hash_text(const struct python_walk *walk, uint64_t address)
{
	uint64_t *tail = walk->state->scratch;

	if (!python_find_text(walk, address))
		return 0;
	uint64_t hash = walk->state->text.size, end = walk->state->text.start + hash;
	uint32_t size = hash < PYTHON_TAIL_WORDS * sizeof(*tail) ? hash : PYTHON_TAIL_WORDS * 8;

	__builtin_memset(tail, 0, PYTHON_TAIL_WORDS * sizeof(*tail));
	python_read(walk, tail, (uint8_t)size, end - size);
	for (unsigned i = 0; i < PYTHON_TAIL_WORDS; i++)
		hash = python_mix(hash, tail[i]);
	return hash;
}

// The allocator is likely to put the next code object, and its strings, where the last ones were.
// Where code objects have no version, only the strings' contents tell the two apart.
static inline uint64_t python_fingerprint(const struct python_walk *walk, uint64_t address)
{
	const struct python_layout *layout = &walk->target->layout;
	struct python_state *state = walk->state;
	uint64_t name = python_field(state->code, layout->code_name);
	uint64_t file = python_field(state->code, layout->code_file);
	uint64_t hash = python_mix(python_mix(python_mix(0, address), name), file);

	hash = python_mix(hash, python_field(state->code, layout->code_lines));
	hash = python_mix(hash, python_field(state->code, layout->object_size));
	hash = python_mix(hash, state->code_end.first_line);
	if (layout->code_version)
		return python_mix(hash, (uint32_t)python_field(state->code, layout->code_version));
	if (file != state->hashed_file)
		state->file_hash = python_hash_text(walk, file);
	state->hashed_file = file;
	return python_mix(python_mix(hash, state->file_hash), python_hash_text(walk, name));
}

// Sets the state's `code` and `code_end`. False if there is no code object of the expected size.
static inline bool python_read_code(const struct python_walk *walk, uint64_t address)
{
	const struct python_layout *layout = &walk->target->layout;
	struct python_state *state = walk->state;

	if (address == state->code_address)
		return address != 0;
	state->code_address = 0;
	if (!python_read_through(walk, state->code, layout->code_size - 1, address))
		return false;
	uint64_t type = python_field(state->code, layout->object_size - sizeof(type));
	uint64_t basic_size_at = type + layout->object_size + 2 * sizeof(uint64_t);

	if (type != state->code_type && python_word_at(walk, basic_size_at) != layout->code_size)
		return false;
	state->code_type = type;
	state->code_address = address;
	state->code_end.first_line = python_field(state->code, layout->code_first_line);
	state->code_end.fingerprint = python_fingerprint(walk, address);
	return true;
}

static inline bool python_write_piece(const struct python_walk *walk, uint16_t kind, uint32_t size)
{
	walk->state->piece.header.kind = kind;
	walk->state->piece.header.size = size;
	return python_write(walk, &walk->state->piece, sizeof(struct python_piece) + size);
}

static inline bool python_copy_piece(const struct python_walk *walk, uint16_t kind, uint64_t size,
				     uint64_t address)
{
	return size <= PYTHON_MAX_PIECE &&
	       python_read(walk, walk->state->piece.bytes, size, address) &&
	       python_write_piece(walk, kind, size);
}

// A string that is too long is given as an empty one.
static inline bool python_write_text(const struct python_walk *walk, uint16_t kind, uint8_t field)
{
	const struct python_text *text = &walk->state->text;

	if (!python_find_text(walk, python_field(walk->state->code, field)))
		return false;
	walk->state->piece.header.character_size = text->character_size;
	return python_copy_piece(walk, kind, text->size > PYTHON_MAX_PIECE ? 0 : text->size,
				 text->start);
}

// A fingerprint may be in either of two neighbouring slots. `other` is 0 or 1.
static inline uint32_t *python_described_slot(const struct python_walk *walk, uint64_t key,
					      unsigned other)
{
	return &walk->memo->described[(key >> 32 ^ other) % PYTHON_DESCRIBED_SLOTS];
}

static inline uint64_t python_described_key(const struct python_state *state)
{
	return python_mix(state->code_end.fingerprint, state->salt);
}

static inline void python_end_description(const struct python_walk *walk)
{
	struct python_state *state = walk->state;
	uint64_t key = python_described_key(state);

	__builtin_memcpy(state->piece.bytes, &state->code_end, sizeof(state->code_end));
	if (!python_write_piece(walk, PYTHON_PIECE_CODE, sizeof(state->code_end)))
		return;
	*python_described_slot(walk, key, 1) = *python_described_slot(walk, key, 0);
	*python_described_slot(walk, key, 0) = key;
}

static inline void python_step_lines(const struct python_walk *walk)
{
	struct python_state *state = walk->state;
	uint64_t size = state->lines_left < PYTHON_MAX_PIECE ? state->lines_left : PYTHON_MAX_PIECE;

	if (!python_copy_piece(walk, PYTHON_PIECE_LINES, size, state->lines_at)) {
		state->lines_left = 0;
		return;
	}
	state->lines_at += size;
	state->lines_left -= size;
	if (!state->lines_left)
		python_end_description(walk);
}

// Starts on the code object that python_read_code has read. Later steps add its line table.
static inline void python_describe(const struct python_walk *walk)
{
	const struct python_layout *layout = &walk->target->layout;
	struct python_state *state = walk->state;
	uint64_t table = python_field(state->code, layout->code_lines) + layout->object_size;

	if (!python_write_text(walk, PYTHON_PIECE_NAME, layout->code_name) ||
	    !python_write_text(walk, PYTHON_PIECE_FILE, layout->code_file) ||
	    !python_read(walk, state->scratch, sizeof(uint64_t), table))
		return;
	state->code_end.has_lines = state->scratch[0] <= PYTHON_MAX_LINE_TABLE;
	state->lines_left = state->code_end.has_lines ? state->scratch[0] : 0;
	state->lines_at = table + 2 * sizeof(uint64_t); // After its size and its hash.
	if (!state->lines_left)
		python_end_description(walk);
}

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

	if (state->lines_left)
		python_step_lines(walk);
	else if (state->frame_count >= PYTHON_MAX_FRAMES)
		return false;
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
