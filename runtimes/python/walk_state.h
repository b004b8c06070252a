// runtimes/python/walk_state.h: what the walk (walk.h) keeps between its steps, and how it reads.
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

// The file that includes walk.h defines them. They fail unless they can do it all.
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
