#include "record/pipeline/jits.h"

#include <sys/param.h>
#include <unistd.h>

#include "runtimes/perf_map/jit_files.h"
#include "runtimes/script_functions.h"
#include "unwind/generated.h"

// A location that was sampled when nothing had named it.
struct unnamed_location {
	uint64_t key; // Its address, doubled, plus 1 for a return address.
	uint64_t first, last;
};

struct unwind_data {
	uint32_t key; // A load's number.
	struct binary *binary;
	struct rules *rules;
};

struct jit {
	struct jit_files files;
	struct object *object;
	uint32_t parent; // The serial of the process that it was forked from, or 0.
	// Set only during jits_sweep.
	const struct address_space *space; // NULL if its process is gone.
	bool has_children;
	INTERN(struct unnamed_location) nameless;
	INTERN(struct unwind_data) unwind_data;
};

struct jit_entry {
	uint32_t key; // A process's serial.
	struct jit *jit;
};

typedef INTERN(struct jit_entry) jit_table;

struct jits {
	const struct arch *arch;
	bool is_live;
	struct objects *objects;
	struct trace_tables *tables;
	const struct diagnostics *diagnostics;
	jit_table table;
};

// A piece of generated code, and the file that names it.
struct found_load {
	const struct jit_load *load;
	struct jit *jit;
	bool is_from_dump;
};

struct jits *jits_create(const struct arch *arch, bool is_live, struct objects *objects,
			 struct trace_tables *tables, const struct diagnostics *diagnostics)
{
	return mem_copy(&(struct jits){ arch, is_live, objects, tables, diagnostics, { 0 } },
			sizeof(struct jits));
}

static void jit_destroy(struct jit *jit)
{
	vector_each (data, &jit->unwind_data) {
		rules_destroy(data->rules);
		binary_destroy(data->binary);
	}
	intern_free(&jit->unwind_data);
	intern_free(&jit->nameless);
	jit_files_deinit(&jit->files);
	free(jit);
}

void jits_destroy(struct jits *jits)
{
	if (!jits)
		return;
	vector_each (entry, &jits->table)
		jit_destroy(entry->jit);
	intern_free(&jits->table);
	free(jits);
}

static struct jit *find_jit(const struct jits *jits, uint32_t serial)
{
	uint32_t id = intern_find(&jits->table, serial);

	return id == INTERN_NONE ? NULL : jits->table.items[id].jit;
}

static uint32_t forked_from(const struct process *process)
{
	return process->replaced_parent ? 0 : process->parent;
}

static struct jit *jit_of(struct jits *jits, const struct process *process)
{
	struct jit **slot = &intern_item(&jits->table, process->serial)->jit;

	if (!*slot) {
		*slot = mem_zalloc(sizeof(**slot));
		(*slot)->object = objects_for_jit(jits->objects, process->pid, process->serial);
		(*slot)->parent = forked_from(process);
		jit_files_init(&(*slot)->files, process->pid, jits->is_live, process->start,
			       jits->diagnostics);
	}
	return *slot;
}

void jits_on_mapping(struct jits *jits, const struct process *process,
		     const struct observed_mapping *mapping)
{
	struct jit *jit = jit_of(jits, process);

	if (is_jit_dump(mapping->path))
		jit_files_open_dump(&jit->files, mapping->path, mapping->inode);
}

static struct found_load find_load(struct jit *jit, uint64_t address, uint64_t time)
{
	jit_files_catch_up(&jit->files, time);

	const struct jit_load *load = jit_history_find(&jit->files.dump.history, address, time);

	if (load)
		return (struct found_load){ load, jit, true };
	return (struct found_load){ jit_history_find(&jit->files.map.history, address, time), jit,
				    false };
}

// Memory that a process inherited holds what its parent had there at the fork.
static struct found_load find_load_with_parents(struct jits *jits, const struct jit_spot *spot)
{
	struct jit *jit = jit_of(jits, spot->process);
	struct found_load found = find_load(jit, spot->address, spot->time);

	while (!found.load && spot->mapping->time < jit->files.process_start) {
		uint64_t fork_time = jit->files.process_start;

		if (!(jit = find_jit(jits, jit->parent)))
			break;
		found = find_load(jit, spot->address, fork_time);
	}
	return found;
}

static struct function function_of(const struct jit_load *load)
{
	return (struct function){ .start = load->start, .size = load->size, .name = load->name };
}

// Tells the loads at one address apart.
static uint32_t identity_of(const struct found_load *found, const struct jit *sampled)
{
	return found->load->number << 2 | found->is_from_dump << 1 | (found->jit != sampled);
}

static struct rules *rules_of(struct jits *jits, const struct found_load *found)
{
	const struct jit_load *load = found->load;
	size_t known = found->jit->unwind_data.count;
	struct unwind_data *data = intern_item(&found->jit->unwind_data, load->number);

	if (found->jit->unwind_data.count == known)
		return data->rules;
	AUTO(free) uint8_t *eh_frame = mem_zalloc(load->unwind_size);

	if (pread(found->jit->files.dump.fd, eh_frame, load->unwind_size, load->unwind_offset) ==
	    load->unwind_size)
		data->binary = generated_binary(jits->arch, load->size,
						(struct bytes){ eh_frame, load->unwind_size });
	if (data->binary)
		data->rules = rules_create(data->binary, jits->arch);
	return data->rules;
}

void jits_find_code(struct jits *jits, const struct jit_spot *spot, struct code *out)
{
	struct found_load found = find_load_with_parents(jits, spot);

	*out = (struct code){ .is_generated = true };
	if (!found.load)
		return;
	struct function function = function_of(found.load);

	out->function_start = function.start;
	out->bias = function.start - GENERATED_CODE_ADDRESS;
	out->rules = found.load->unwind_size ? rules_of(jits, &found) : NULL;
	out->rule = out->rules ? NULL : generated_rule(jits->arch, &function, spot->address);
}

struct code_location jits_locate(struct jits *jits, const struct jit_spot *spot, bool is_return,
				 struct function *function)
{
	struct jit *jit = jit_of(jits, spot->process);
	struct found_load found = find_load_with_parents(jits, spot);
	struct code_location where = { .object = jit->object,
				       .offset = spot->address + is_return,
				       .is_return = is_return };

	if (found.load) {
		*function = function_of(found.load);
		where.function = function;
		where.load = identity_of(&found, jit);
	} else {
		struct unnamed_location *nameless =
			intern_item(&jit->nameless, where.offset << 1 | is_return);

		nameless->first = nameless->first ? nameless->first : spot->time;
		nameless->last = spot->time;
	}
	return where;
}

void jits_add_late_names(struct jits *jits, const struct process *process)
{
	struct jit *jit = find_jit(jits, process->serial);

	if (!jit || !jit->nameless.count)
		return;
	jit_files_catch_up(&jit->files, UINT64_MAX);
	vector_each (nameless, &jit->nameless) {
		uint64_t offset = nameless->key >> 1, address = offset - (nameless->key & 1);
		struct found_load then = find_load(jit, address, nameless->first);

		// A location gets one name, so the same code must have been there throughout.
		if (!then.load || then.load != find_load(jit, address, nameless->last).load)
			continue;
		struct function function = function_of(then.load);

		trace_tables_late_name(jits->tables,
				       &(struct code_location){ jit->object, offset,
								.function = &function,
								.load = identity_of(&then, jit) });
	}
	intern_free(&jit->nameless);
}

struct code_location jits_locate_stub(struct jits *jits, const struct process *process,
				      const struct stack_frame *frame, struct function *function)
{
	uint32_t past_all_loads = 1U << 29;

	*function = (struct function){ frame->address, 1, .name = frame->function->name };
	return (struct code_location){ jit_of(jits, process)->object, frame->address,
				       .function = function,
				       .load = past_all_loads +
					       frame->function->identity.low % past_all_loads };
}

void jits_on_end(struct jits *jits, const struct process *process)
{
	struct jit *jit = find_jit(jits, process->serial);

	if (!jit)
		return;
	jits_add_late_names(jits, process);
	jit_files_catch_up(&jit->files, UINT64_MAX);
	jit_files_warn(&jit->files);
}

static bool is_executable(const void *space, const struct jit_load *load)
{
	const struct mapping *below, *above;

	address_space_neighbours(space, load->start + load->size - 1, &below, &above);
	return below && below->end > load->start;
}

// Its children and its nameless locations ask what was there at earlier times.
static void forget_dead_code(struct jit *jit, uint64_t time)
{
	struct jit_memory memory = { is_executable, jit->space };

	if (jit->has_children)
		return;
	vector_each (nameless, &jit->nameless)
		time = MIN(time, nameless->first);
	jit_history_prune(&jit->files.map.history, time, memory);
	jit_history_prune(&jit->files.dump.history, time, memory);
}

static void mark_ancestors(struct jits *jits, uint32_t parent)
{
	for (struct jit *jit; (jit = find_jit(jits, parent)) && !jit->has_children;
	     parent = jit->parent)
		jit->has_children = true;
}

void jits_sweep(struct jits *jits, const struct processes *processes, uint64_t time)
{
	jit_table kept = { 0 };

	vector_each (entry, &processes->by_pid) {
		struct jit *own = find_jit(jits, entry->process->serial);

		if (own)
			own->space = &entry->process->space;
		mark_ancestors(jits, forked_from(entry->process));
	}
	vector_each (entry, &jits->table) {
		if (!entry->jit->space && !entry->jit->has_children) {
			jit_destroy(entry->jit);
			continue;
		}
		forget_dead_code(entry->jit, time);
		entry->jit->object->is_in_use = true;
		entry->jit->space = NULL;
		entry->jit->has_children = false;
		*intern_item(&kept, entry->key) = *entry;
	}
	intern_free(&jits->table);
	jits->table = kept;
}
