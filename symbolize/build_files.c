#include "symbolize/build_files.h"

#include <fcntl.h>
#include <string.h>

#include "base/file.h"
#include "base/sudo.h"
#include "symbolize/cache/folder.h"
#include "symbolize/cache/unpacked.h"
#include "symbolize/debug_file.h"
#include "symbolize/dwarf/sections.h"
#include "symbolize/dwarf/split_unit.h"

// Where a copy of the binary may be, in the order of search.
enum search_step {
	IN_CACHE,
	UNDER_SYMFS,
	AT_OWN_PATH,
	IN_PERF_CACHE,
	SEARCH_STEP_COUNT,
};

struct dwarf_file {
	struct elf_file *file;
	struct elf_file *prepared; // A private mapping of it, or of an uncompressed copy.
	Dwarf *dwarf;
};

struct build_files {
	struct build build;
	struct build_search search;
	char *cache_entry; // Or NULL.

	// A wrong file is worth a note only if the right one does not turn up.
	struct diagnostics refusals;
	char *first_refusal;

	struct elf_file *binary;
	struct dwarf_file main, supplement;
	struct split_search split;
	bool has_sought_binary, has_sought_dwarf, has_missed_split_unit;
	bool is_refused[SEARCH_STEP_COUNT];
};

static void hold_refusal(void *context, enum note_kind kind, const char *text)
{
	struct build_files *files = context;

	(void)kind;
	if (!files->first_refusal)
		files->first_refusal = mem_strdup(text);
}

static void end_search(struct build_files *files, bool is_found)
{
	AUTO(free) char *refusal = TAKE(files->first_refusal);

	if (refusal && !is_found)
		note(files->search.diagnostics, NOTE_WARNING, "%s", refusal);
}

struct build_files *build_files_create(const struct build *build, const struct build_search *search)
{
	struct build_files *files = mem_zalloc(sizeof(*files));

	files->build = *build;
	files->search = *search;
	files->refusals = (struct diagnostics){ hold_refusal, files };
	files->cache_entry = cache_entry_find(build->content_hash);
	return files;
}

static void dwarf_file_close(struct dwarf_file *debug)
{
	dwarf_end(debug->dwarf);
	elf_file_close(debug->prepared);
	elf_file_close(debug->file);
	*debug = (struct dwarf_file){ 0 };
}

static struct elf_file *map_privately(const struct elf_file *file, const char *cache_entry)
{
	int unpacked = cache_unpacked_open(cache_entry, file);
	struct elf_file *mapped = NULL;

	error_free(elf_file_from_fd(unpacked >= 0 ? unpacked : fcntl(file->fd, F_DUPFD_CLOEXEC, 0),
				    ELF_PRIVATE, &mapped));
	if (mapped) // Without the descriptor, libdw cannot look for other files beside this one.
		elf_cntl(mapped->elf, ELF_C_FDDONE);
	return mapped;
}

// Takes over the file, which may be NULL. False if it holds no DWARF.
static bool dwarf_file_open(struct dwarf_file *debug, struct elf_file *file,
			    const char *cache_entry)
{
	debug->file = file;
	if (file)
		debug->prepared = debug_file_has_dwarf(file) ? map_privately(file, cache_entry)
							     : supplement_wrap_strings(file);
	if (debug->prepared)
		debug->dwarf = dwarf_sections_open(debug->prepared);
	if (!debug->dwarf)
		dwarf_file_close(debug);
	return debug->dwarf;
}

void build_files_destroy(struct build_files *files)
{
	if (!files)
		return;
	dwarf_file_close(&files->main);
	dwarf_file_close(&files->supplement);
	split_search_deinit(&files->split);
	elf_file_close(files->binary);
	free(files->cache_entry);
	free(files);
}

static char *path_in_perf_cache(struct bytes build_id, const char *name)
{
	AUTO(free) char *home = sudo_user_home();
	AUTO(free) char *hex = bytes_to_hex(build_id);

	if (!home || build_id.size < 2)
		return NULL;
	return mem_printf("%s/.debug/.build-id/%.2s/%s/%s", home, hex, hex + 2, name);
}

static char *path_in_cache(const struct build_files *files, const char *name)
{
	return files->cache_entry ? mem_printf("%s/%s", files->cache_entry, name) : NULL;
}

static char *path_at(const struct build_files *files, enum search_step step)
{
	const char *path = files->build.path, *symfs = files->search.symfs;
	bool is_file = *path != '[';

	switch (step) {
	case IN_CACHE:
		return path_in_cache(files, CACHE_BINARY);
	case UNDER_SYMFS:
		return symfs && is_file ? mem_printf("%s/%s", symfs, path + (*path == '/')) : NULL;
	case AT_OWN_PATH:
		return is_file ? mem_strdup(path) : NULL;
	default:
		return path_in_perf_cache(files->build.build_id, is_file ? "elf" : "vdso");
	}
}

// Why a file is not of the build, or NULL if it is.
static const char *describe_mismatch(const struct elf_file *file, const struct build *build)
{
	struct content_hash hash;

	if (build->build_id.size)
		return bytes_equal(file->build_id, build->build_id)
			       ? NULL
			       : "its build id is not the recorded one";
	if (!build->content_hash.size)
		return "the trace has no build id or hash to check it by";
	if (content_hash_of(file->fd, &hash) &&
	    bytes_equal(content_hash_bytes(&hash), build->content_hash))
		return NULL;
	return "its content is not what was recorded";
}

// Takes over the path, which may be NULL.
static struct elf_file *open_of_build(struct build_files *files, char *path)
{
	AUTO(free) char *owned = path;
	AUTO(elf_file_close)
	struct elf_file *file = path ? elf_file_try_open(path, ELF_STAYS) : NULL;
	const char *reason = file ? describe_mismatch(file, &files->build) : NULL;

	if (!reason)
		return TAKE(file);
	note(&files->refusals, NOTE_WARNING,
	     "not using %s: %s; record again, or give --symfs a folder with the recorded build",
	     path, reason);
	return NULL;
}

// Remembers a refusal, so that no wrong file is hashed or mentioned twice.
static struct elf_file *open_binary_at(struct build_files *files, enum search_step step)
{
	struct elf_file *file =
		files->is_refused[step] ? NULL : open_of_build(files, path_at(files, step));

	files->is_refused[step] = !file;
	return file;
}

static struct elf_file *fetch(const struct build_files *files, enum debuginfod_kind kind,
			      struct bytes build_id)
{
	return debuginfod_fetch(kind, build_id, files->build.path, files->search.debuginfod,
				files->search.diagnostics);
}

const struct elf_file *build_files_binary(struct build_files *files)
{
	if (files->has_sought_binary)
		return files->binary;
	files->has_sought_binary = true;
	for (enum search_step step = 0; step < SEARCH_STEP_COUNT && !files->binary; step++)
		files->binary = open_binary_at(files, step);
	if (!files->binary)
		files->binary = fetch(files, DEBUGINFOD_BINARY, files->build.build_id);
	end_search(files, files->binary);
	return files->binary;
}

static struct debug_search debug_search_of(const struct build_files *files)
{
	return (struct debug_search){ files->build.path, files->search.symfs, ELF_STAYS,
				      &files->refusals };
}

// A supplement holds the DWARF that dwz found in several files. We open it ourselves, because libdw
// would open any path and check nothing.
static bool attach_supplement(struct build_files *files)
{
	struct debug_search search = debug_search_of(files);
	struct supplement_link link;

	if (!supplement_link_read(files->main.prepared, &link))
		return true;
	AUTO(free) char *cached = path_in_cache(files, CACHED_SUPPLEMENT);
	struct elf_file *file = debug_file_supplement(files->main.file, &link, cached, &search)
					?: fetch(files, DEBUGINFOD_DEBUG_FILE, link.id);

	if (!dwarf_file_open(&files->supplement, file, files->cache_entry)) {
		note(&files->refusals, NOTE_WARNING,
		     "not using the debug data of %s: its supplement %s is missing; install it",
		     files->build.path, link.name);
		return false;
	}
	dwarf_setalt(files->main.dwarf, files->supplement.dwarf);
	return true;
}

// Takes over the file, which may be NULL.
static bool use_dwarf_of(struct build_files *files, struct elf_file *file)
{
	if (file && !debug_file_has_dwarf(file))
		elf_file_close(TAKE(file));
	if (dwarf_file_open(&files->main, file, files->cache_entry) && !attach_supplement(files))
		dwarf_file_close(&files->main);
	files->split = (struct split_search){ .file = files->main.prepared,
					      .original = files->main.file,
					      .path = files->build.path,
					      .root = files->search.symfs,
					      .cache_entry = files->cache_entry,
					      .access = ELF_STAYS };
	return files->main.dwarf;
}

// One copy may be stripped and another not, so each is tried, with the file that it links to.
static bool use_dwarf_at(struct build_files *files, enum search_step step)
{
	struct debug_search search = debug_search_of(files);
	AUTO(elf_file_close) struct elf_file *binary = open_binary_at(files, step);
	AUTO(free) char *cached = step == IN_CACHE ? path_in_cache(files, CACHE_DEBUG_FILE) : NULL;

	if (!binary)
		return false;
	if (debug_file_has_dwarf(binary))
		return use_dwarf_of(files, TAKE(binary));
	return (cached && use_dwarf_of(files, debug_file_at(cached, binary, &search))) ||
	       use_dwarf_of(files, debug_file_by_link(binary, &search));
}

static bool find_dwarf(struct build_files *files)
{
	struct debug_search search = debug_search_of(files);
	struct bytes build_id = files->build.build_id;

	for (enum search_step step = 0; step < SEARCH_STEP_COUNT; step++) {
		if (use_dwarf_at(files, step))
			return true;
	}
	return use_dwarf_of(files, debug_file_by_build_id(build_id, &search)) ||
	       use_dwarf_of(files, open_of_build(files, path_in_perf_cache(build_id, "debug"))) ||
	       use_dwarf_of(files, fetch(files, DEBUGINFOD_DEBUG_FILE, build_id));
}

Dwarf *build_files_dwarf(struct build_files *files)
{
	if (!files->has_sought_dwarf)
		end_search(files, find_dwarf(files));
	files->has_sought_dwarf = true;
	return files->main.dwarf;
}

struct elf_file *build_files_debug_file(struct build_files *files)
{
	return build_files_dwarf(files) ? files->main.prepared : NULL;
}

bool build_files_split_unit(struct build_files *files, Dwarf_CU *skeleton, Dwarf_Die *out)
{
	struct skeleton_unit described;

	if (!skeleton_describe(skeleton, &described))
		return false;
	if (skeleton_follow(&files->split, skeleton, out))
		return true;

	AUTO(free) char *path = skeleton_path(&described);

	if (!files->has_missed_split_unit)
		note(files->search.diagnostics, NOTE_WARNING,
		     "%s lacks inlined frames: %s is missing or of another build; restore its .dwo "
		     "files or its .dwp, or record again",
		     files->build.path, path);
	files->has_missed_split_unit = true;
	return false;
}
