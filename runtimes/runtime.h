// runtimes/runtime.h: what a language runtime implements, so that its scripts' functions show in
// stacks. Each runtime has a folder, and a line in runtimes/types.c.
//
// The pipeline's worker makes every call. It may be 100 ms behind the process, or the process may
// have ended: only the sample's own bytes show the instant of the sample. All that is read from the
// process is untrusted.
#pragma once

#include "base/diagnostics.h"
#include "base/error.h"
#include "runtimes/script_functions.h"
#include "symbolize/binary.h"
#include "unwind/frame.h"
#include "unwind/target.h"

// A process's memory, as it is now. Tests and fuzzers put an image in its place.
struct runtime_memory {
	memory_reader *read;
	void *context;
};

// False unless all of it could be read.
static inline bool runtime_read(struct runtime_memory memory, uint64_t address, void *out,
				size_t size)
{
	return memory.read(memory.context, address, out, size) == size;
}

struct runtime_setup {
	const struct arch *arch;
	uint32_t pid;
	struct runtime_memory memory;
	struct script_functions *functions; // Of this runtime in this process.
	const struct diagnostics *diagnostics;

	// The file that holds the runtime. These two are lent only during `create`.
	struct binary *binary;
	const char *path;
	uint64_t bias; // An address in the process, less the same address in the file.
};

struct runtime_sample {
	uint32_t tid;
	uint64_t time;
	// The copy of the stack. Its find_code gives a function_start for code that a perf map or
	// a jitdump names; such a frame keeps that name, and must not show a second time.
	const struct unwind_target *target;
	struct registers registers; // Of user space, at the sample.
};

struct runtime_type {
	const char *object_name; // What its frames have in place of a file's name: "[python]".
	// A file whose name starts with one of these is examined as soon as it is mapped. Any other
	// is examined when a stack first passes through it. Ends with NULL.
	const char *const *file_prefixes;
	// Whether the file holds this runtime, of whatever version. Asked once, of every such file.
	bool (*is_in)(const struct elf_file *file);

	// For each process that has the file, even before the runtime has started. An error says
	// which version or build is not known; it becomes a note, and the stacks stay native.
	struct error *(*create)(const struct runtime_setup *setup, void **out);
	void (*destroy)(void *runtime);

	// Replaces a frame's registers, with pc, by its caller's. It is asked first for every
	// frame, and returns STEP_UNSUPPORTED to leave one to the unwinder. May be NULL.
	enum step (*step)(void *runtime, const struct runtime_sample *sample, bool is_return,
			  struct registers *registers);
	// Edits the unwound stack: puts frames from script_frame() in place of JIT frames, or just
	// outside the interpreter's frames that run them, and sets is_interpreter on those.
	void (*add_frames)(void *runtime, const struct runtime_sample *sample,
			   stack_frame_list *frames);
};

// `function` comes from script_functions_add. The line is 0 if it is not known.
static inline struct stack_frame script_frame(const struct script_function *function, uint32_t line)
{
	return (struct stack_frame){ .function = function,
				     .line = line,
				     .kind = STACK_FRAME_SCRIPT };
}

// For the runtime's own generated code, which starts at that address. `function` is only its name.
static inline struct stack_frame stub_frame(const struct script_function *function, uint64_t start)
{
	return (struct stack_frame){ .address = start,
				     .function = function,
				     .kind = STACK_FRAME_STUB };
}

extern const struct runtime_type *const runtime_types[]; // Ends with NULL.
