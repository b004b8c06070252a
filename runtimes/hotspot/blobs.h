// runtimes/hotspot/blobs.h: the pieces of a JVM's code cache, which it calls blobs. Each is copied
// when a sample first passes through it, so it can still be used when the JVM has gone.
#pragma once

#include "runtimes/hotspot/jvm.h"
#include "unwind/frame.h"

// A place in a compiled method for which the compiler noted which methods are running.
struct pc_desc {
	uint32_t offset; // From the start of the code.
	uint32_t scope; // An offset in `scopes`.
};

// The frames that an address in a compiled method stands for.
struct site {
	uint64_t key; // The address, doubled, plus 1 for a return address.
	uint32_t first, count; // In `frames`.
};

// A compiled method.
struct nmethod {
	uint64_t method;
	uint64_t osr_entry; // Where it takes over from the interpreter in a loop, or 0.
	uint64_t stubs; // They follow the method's own code.
	// A frame that is to be deoptimised returns to one of these, and keeps its own return
	// address at an offset from sp.
	uint64_t deopt_handlers[2], original_pc;
	VECTOR(struct pc_desc) pc_descs; // By offset.
	byte_buffer scopes, metadata;

	INTERN(struct site) sites;
	stack_frame_list frames;
};

enum {
	MAX_BLOB_NAME = 64
};

struct blob_identity {
	uint64_t name, method;
	uint32_t size, compile_id;
};

struct blob {
	uint64_t start, end;
	struct blob_identity identity;
	uint64_t seen_at; // When it was last found to be there.
	uint64_t ran_at; // The latest time at which it is known to have been running.
	uint64_t is_sure_since; // At an earlier sample, other code may have been in its place.

	char name[MAX_BLOB_NAME];
	const struct script_function *function; // With that name, once a frame has needed it.
	uint64_t code_start, code_end;
	uint64_t frame_complete; // The address at which the prologue ends, or 0.
	uint64_t frame_size; // In bytes, with the return address; 0 if it is not fixed.
	bool is_nmethod;
	struct nmethod nmethod;
	// All of an nmethod. Other blobs grow, so this is only the part that was needed last.
	uint64_t copy_start;
	byte_buffer copy;
	size_t bytes; // Of memory that it takes here.
};

struct blob_entry {
	uint64_t start;
	struct blob *blob;
};

// All zeros is an empty table.
struct blobs {
	VECTOR(struct blob_entry) by_start;
	size_t bytes;
	byte_buffer header;
};

void blobs_deinit(struct blobs *blobs);
// Drops them all if they take too much memory.
void blobs_trim(struct blobs *blobs);

// The blob whose code held the address at that time, or NULL. Lends it until the next call.
struct blob *blobs_find(struct blobs *blobs, struct jvm *jvm, uint64_t address, uint64_t time);

static inline struct memory_range blob_code(const struct blob *blob)
{
	return (struct memory_range){ blob->copy_start, buffer_bytes(&blob->copy) };
}

// For a blob that is no nmethod. The last copy stays if the JVM has gone.
void blob_copy_around(const struct jvm *jvm, struct blob *blob, uint64_t address);

bool blob_has_call_before(const struct jvm *jvm, const struct blob *blob, uint64_t address);
