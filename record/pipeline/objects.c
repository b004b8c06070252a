#include "record/pipeline/objects.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/text.h"
#include "record/proc_maps.h"
#include "symbolize/build_files.h"
#include "symbolize/cache/cache.h"
#include "symbolize/vdso.h"

struct object_entry {
	struct object_key key;
	struct object *object;
};

struct object_table {
	INTERN(struct object_entry) entries;
	struct strings paths;
};

struct objects {
	const struct arch *arch;
	const struct capture_host *capture;
	const struct diagnostics *diagnostics;
	struct cache *cache;
	struct debuginfod_state debuginfod;
	struct object_table table;
	uint32_t serials;
};

struct objects *objects_create(const struct arch *arch, const struct capture_host *capture,
			       const struct diagnostics *diagnostics)
{
	struct objects *objects = mem_zalloc(sizeof(*objects));

	objects->arch = arch;
	objects->capture = capture;
	objects->diagnostics = diagnostics;
	objects->cache = cache_create(diagnostics);
	return objects;
}

static void object_destroy(struct object *object)
{
	rules_destroy(object->rules);
	binary_destroy(object->binary);
	fd_close(&object->fd);
	vector_free(&object->build_id);
	free(object->path);
	free(object);
}

static void table_free(struct object_table *table)
{
	intern_free(&table->entries);
	strings_free(&table->paths);
}

void objects_destroy(struct objects *objects)
{
	if (!objects)
		return;
	vector_each (entry, &objects->table.entries)
		object_destroy(entry->object);
	table_free(&objects->table);
	cache_destroy(objects->cache);
	free(objects);
}

static struct object **slot_of(struct object_table *table, struct object_key key, const char *path)
{
	key.path = strings_add(&table->paths, path);
	return &intern_item(&table->entries, key)->object;
}

static struct object *find_or_add(struct objects *objects, struct object_key key, const char *path)
{
	struct object **slot = slot_of(&objects->table, key, path);

	if (!*slot) {
		*slot = mem_zalloc(sizeof(**slot));
		**slot = (struct object){ .serial = ++objects->serials,
					  .kind = key.kind,
					  .path = mem_strdup(path),
					  .key = key,
					  .fd = -1 };
	}
	(*slot)->is_in_use = true;
	return *slot;
}

struct object *objects_named(struct objects *objects, enum trace_object_kind kind, const char *name,
			     uint32_t process)
{
	struct object *object = find_or_add(
		objects, (struct object_key){ .kind = kind, .identity = process }, name);

	object->process = process;
	return object;
}

struct object *objects_unknown(struct objects *objects)
{
	return objects_named(objects, OBJECT_UNKNOWN, "[unknown]", 0);
}

struct object *objects_for_jit(struct objects *objects, uint32_t pid, uint32_t process)
{
	AUTO(free) char *name = mem_printf("[JIT] tid %u", pid);

	return objects_named(objects, OBJECT_JIT, name, process);
}

static bool is_elf(int fd)
{
	char magic[SELFMAG];

	return pread(fd, magic, SELFMAG, 0) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0;
}

bool objects_path_is_anonymous(const char *path)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
						"[heap]", "[stack",    "[anon" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (text_starts_with(path, prefixes[i]))
			return true;
	}
	return !*path;
}

// Some JITs map their code twice, to keep it from being writable and executable at once.
static bool is_shared_with_jit(const char *path, int fd)
{
	return text_starts_with(path, "/memfd:") && !is_elf(fd);
}

struct object *objects_for_mapping(struct objects *objects, const struct observation *observed)
{
	const struct observed_mapping *mapping = &observed->mapping;
	SCOPED(fd_close) int fd = mapping->fd;
	AUTO(free) char *path = mem_strdup(mapping->path);
	enum capture_host_kind capture = objects->capture->kind;
	struct object_key key = { .kind = OBJECT_FILE, .identity = mapping->inode };

	if (objects_path_is_anonymous(path) && capture == CAPTURE_ELSEWHERE)
		return objects_for_jit(objects, observed->pid, 0);
	if (objects_path_is_anonymous(path) ||
	    (capture == CAPTURE_LIVE && is_shared_with_jit(path, fd)))
		return NULL;
	if (capture == CAPTURE_LIVE)
		path[proc_maps_path_length(path)] = '\0';
	if (strcmp(path, "[vdso]") == 0) // A 32-bit process has another one than ours.
		key.kind = mapping->address >> 32 ? OBJECT_VDSO : OBJECT_UNKNOWN;
	if (mapping->build_id.size)
		key.identity = XXH3_64bits(mapping->build_id.data, mapping->build_id.size);
	if (fd >= 0)
		key = (struct object_key){ mapping->version, .kind = OBJECT_FILE };

	struct object *object = find_or_add(objects, key, path);

	if (!object->build_id.count && key.kind != OBJECT_UNKNOWN)
		buffer_append(&object->build_id, mapping->build_id.data, mapping->build_id.size);
	if (!object->is_loaded && object->fd < 0 && fd >= 0) {
		object->fd = fd_take(&fd);
		object->version = key.version;
		file_version_complete(&object->version, object->fd);
	}
	object->inode = mapping->inode;
	object->mapped_by = observed->tid;
	return object;
}

static bool is_current(const struct object *object, const struct elf_file *file)
{
	return file_version_is_current(&object->version, file->fd, file->build_id.size);
}

static struct elf_file *read_file(struct objects *objects, struct object *object)
{
	struct elf_file *file = NULL;

	if (object->fd >= 0 && cache_hash_of(objects->cache, object->fd, &object->hash))
		error_free(elf_file_from_fd(fd_take(&object->fd), ELF_MAY_CHANGE, &file));
	return file;
}

static void open_by_build_id(struct objects *objects, struct object *object)
{
	struct build build = { .path = object->path, .build_id = buffer_bytes(&object->build_id) };
	struct build_search search = { objects->capture->symfs, objects->diagnostics,
				       &objects->debuginfod };
	AUTO(build_files_destroy) struct build_files *files = build_files_create(&build, &search);
	const struct elf_file *file = build_files_binary(files);

	object->fd = file ? fcntl(file->fd, F_DUPFD_CLOEXEC, 0) : -1;
}

static struct elf_file *own_vdso_if_same(const struct objects *objects, const struct object *object)
{
	AUTO(elf_file_close) struct elf_file *own = vdso_open_own();

	if (object->build_id.count)
		return own && bytes_equal(own->build_id, buffer_bytes(&object->build_id))
			       ? TAKE(own)
			       : NULL;
	return objects->capture->kind == CAPTURE_ELSEWHERE ? NULL : TAKE(own);
}

static struct elf_file *find_file(struct objects *objects, struct object *object)
{
	struct elf_file *vdso =
		object->kind == OBJECT_VDSO ? own_vdso_if_same(objects, object) : NULL;

	if (vdso)
		return vdso;
	if (object->build_id.count)
		open_by_build_id(objects, object);
	return read_file(objects, object);
}

// Code and stubs are read when they are first needed, which may be after the next build. So the
// descriptor is pointed at the cache's copy, if there is one.
static void keep_in_cache(struct objects *objects, struct object *object,
			  const struct debug_search *search)
{
	cache_keep(objects->cache, object->binary, &object->hash, search);
	SCOPED(fd_close) int copy = cache_open_copy(objects->cache, &object->hash);
	struct file_version version = file_version_of(copy);

	if (version.size == object->version.size && version.ends == object->version.ends &&
	    dup3(copy, object->binary->file->fd, O_CLOEXEC) >= 0)
		object->reads_original = false;
}

void objects_load(struct objects *objects, struct object *object)
{
	if (object->is_loaded)
		return;
	object->is_loaded = true;

	struct elf_file *file = find_file(objects, object);
	AUTO(free) char *root = mem_printf("/proc/%u/root", object->mapped_by);
	struct debug_search search = { object->path,
				       objects->capture->kind == CAPTURE_LIVE
					       ? root
					       : objects->capture->symfs,
				       ELF_MAY_CHANGE, objects->diagnostics };

	if (!file)
		return;
	object->binary = binary_create(file, &search);
	if (file->header.e_machine == objects->arch->elf_machine)
		object->rules = rules_create(object->binary, objects->arch);
	// A file that was found by its build id has no version to be compared with.
	object->reads_original = object->version.inode;
	if (object->kind == OBJECT_FILE && !object_drop_if_changed(object))
		keep_in_cache(objects, object, &search);
}

bool object_drop_if_changed(struct object *object)
{
	if (!object->reads_original || is_current(object, object->binary->file))
		return false;
	rules_destroy(TAKE(object->rules));
	binary_destroy(TAKE(object->binary));
	object->reads_original = false;
	return true;
}

void object_mark_in_use(struct object *object)
{
	object->is_in_use = true;
}

void objects_sweep(struct objects *objects)
{
	struct object_table kept = { 0 };

	vector_each (entry, &objects->table.entries) {
		struct object *object = entry->object;

		if (object->is_in_use ||
		    (object->kind != OBJECT_FILE && object->kind != OBJECT_JIT)) {
			object->is_in_use = false;
			*slot_of(&kept, object->key, object->path) = object;
		} else {
			object_destroy(object);
		}
	}
	table_free(&objects->table);
	objects->table = kept;
}

struct code object_code_at(const struct object *object, uint64_t address, uint64_t offset)
{
	uint64_t elf_address;

	if (object->rules && elf_file_address_of(object->binary->file, offset, &elf_address))
		return (struct code){ .rules = object->rules, .bias = address - elf_address };
	return (struct code){ .is_generated = object->kind == OBJECT_JIT };
}

bool object_find_function(struct object *object, uint64_t offset, struct function *out)
{
	uint64_t address;

	if (!object->binary || !elf_file_address_of(object->binary->file, offset, &address) ||
	    !(binary_find_function(object->binary, address, out) ||
	      (object->rules && rules_find_function(object->rules, address, out))))
		return false;
	out->start -= address - offset;
	return true;
}
