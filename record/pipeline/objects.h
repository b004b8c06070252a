// record/pipeline/objects.h: everything that holds code: files, the vDSO, the kernel, JIT memory.
// A file is shared by all processes that map it, and is read only once a sample lands in it.
#pragma once

#include "base/diagnostics.h"
#include "record/capture_host.h"
#include "record/observation.h"
#include "symbolize/content_hash.h"
#include "unwind/rules.h"
#include "unwind/target.h"

struct runtime_type;

struct object_key {
	struct file_version version; // Of a file that could be opened.
	uint64_t identity; // Or an inode, the hash of a build id, or the serial of JIT code's
			   // process.
	uint32_t kind, path;
};

struct object {
	uint32_t serial; // Never reused.
	enum trace_object_kind kind;
	char *path;
	byte_buffer build_id; // As the source stated it, if it did.
	uint64_t inode; // As mappings give it.
	uint32_t process; // The serial of the one that owns JIT code.
	bool is_in_use; // For objects_sweep.

	// After objects_load; NULL if it is not a readable ELF image.
	struct binary *binary;
	struct rules *rules;
	struct content_hash hash;

	// For runtimes.c.
	const struct runtime_type *runtime; // The one that it holds, or NULL.
	bool was_examined, has_runtime_note;

	struct object_key key;
	struct file_version version; // The key's, completed.
	bool is_loaded;
	bool reads_original; // Not the cache's copy, so its bytes can still change.
	int fd;
	uint32_t mapped_by; // A thread, under whose root the debug files may be.
};

struct objects;

struct objects *objects_create(const struct arch *arch, const struct capture_host *capture,
			       const struct diagnostics *diagnostics);
void objects_destroy(struct objects *objects);

bool objects_path_is_anonymous(const char *path);
// Takes over the mapping's descriptor. NULL for anonymous memory.
struct object *objects_for_mapping(struct objects *objects, const struct observation *observed);
// For what is not a file, by the name to show. `process` is 0 for all but JIT code.
struct object *objects_named(struct objects *objects, enum trace_object_kind kind, const char *name,
			     uint32_t process);
struct object *objects_unknown(struct objects *objects);
struct object *objects_for_jit(struct objects *objects, uint32_t pid, uint32_t process);

void objects_load(struct objects *objects, struct object *object);
// Takes the names and rules from an object whose file has been written to. True if it did.
bool object_drop_if_changed(struct object *object);
void object_mark_in_use(struct object *object);
// Frees the files and JIT objects that were not marked as in use since the last sweep.
void objects_sweep(struct objects *objects);

// For the unwinder: what a loaded object has at an address, which is at that offset in it.
struct code object_code_at(const struct object *object, uint64_t address, uint64_t offset);
// By file offset, as is the result. False if no function is known to be there.
bool object_find_function(struct object *object, uint64_t offset, struct function *out);
