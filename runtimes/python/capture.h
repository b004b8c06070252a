// runtimes/python/capture.h: what is captured of a thread's Python frames at a sample.
//
// A capture is a series of pieces, each a header and then its bytes. A frame gives only the
// fingerprint of its code object. Unless that has been done recently, the code object is described
// too: by a name, a file, any number of parts of its line table, and a piece that ends them.
#pragma once

#include <stdint.h>

// A capture travels with the copy of the stack, as memory at this address, which no process has.
#define PYTHON_CAPTURE_ADDRESS (UINT64_C(1) << 63)

enum {
	PYTHON_MAX_PIECE = 1024, // Bytes of a text, of a part of a line table, or of frames.
	PYTHON_MAX_FRAMES = 2048,
	PYTHON_MAX_LINE_TABLE = 128 << 10,
};

enum python_piece_kind {
	PYTHON_PIECE_FRAMES, // The address of _PyRuntime, then several frames, innermost first.
	PYTHON_PIECE_NAME,
	PYTHON_PIECE_FILE,
	PYTHON_PIECE_LINES,
	PYTHON_PIECE_CODE, // A struct python_code_end.
};

struct python_piece {
	uint16_t kind;
	uint16_t character_size; // In a name or a file: 1, 2 or 4.
	uint32_t size;
};

struct python_code_end {
	uint64_t fingerprint;
	uint32_t first_line;
	uint32_t has_lines;
};

enum python_frame_flags {
	PYTHON_ENDS_CALL = 1, // It is the outermost of a native call of the eval loop.
	PYTHON_BROKEN = 2, // It stands for what could not be read. The thread was changing it.
};

struct python_frame {
	uint64_t code; // Its address, or 0 if the frame runs no function.
	uint64_t fingerprint;
	uint64_t call; // With PYTHON_ENDS_CALL, from 3.11: an address in that call's stack frame.
	int32_t offset; // In the bytecode. Negative before the first instruction.
	uint32_t flags;
};
