// runtimes/python/walk_code.h: the part of the walk (walk.h) that reads code objects.
//
// A code object may be freed, and another made at its address, before the recorder gets to the
// sample. The process may even have ended. So names and line tables are captured too, once, and
// frames refer to them by a fingerprint that the next code object at that address will not have.
#pragma once

#include "runtimes/python/walk_state.h"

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
