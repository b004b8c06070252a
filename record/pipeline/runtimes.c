#include "record/pipeline/runtimes.h"

#include <sys/param.h>

#include "base/file.h"
#include "base/text.h"
#include "os/procfs.h"

void process_runtimes_destroy(struct process_runtime *first)
{
	for (struct process_runtime *runtime = first, *next; runtime; runtime = next) {
		next = runtime->next;
		if (runtime->state)
			runtime->type->destroy(runtime->state);
		script_functions_deinit(&runtime->functions);
		free(runtime);
	}
}

static size_t read_memory(void *context, uint64_t address, void *out, size_t size)
{
	const struct process_runtime *runtime = context;
	size_t got = procfs_read_memory(runtime->tid, address, out, size);

	return got ?: procfs_read_memory(runtime->pid, address, out, size);
}

static void attach(const struct runtime_finder *finder, struct process *process,
		   struct object *object, uint64_t bias)
{
	const struct runtime_type *type = object->runtime;
	struct process_runtime *runtime = mem_zalloc(sizeof(*runtime));
	struct runtime_setup setup = { .arch = finder->arch,
				       .pid = process->pid,
				       .memory = { read_memory, runtime },
				       .functions = &runtime->functions,
				       .diagnostics = finder->diagnostics,
				       .binary = object->binary,
				       .path = object->path,
				       .bias = bias };

	*runtime = (struct process_runtime){ .type = type,
					     .functions = { type->object_name },
					     .object = object->serial,
					     .bias = bias,
					     .pid = process->pid,
					     .tid = process->pid,
					     .next = process->runtimes };
	process->runtimes = runtime;

	AUTO(error_free) struct error *err = type->create(&setup, &runtime->state);

	if (err && !object->has_runtime_note)
		note(finder->diagnostics, NOTE_WARNING, "%s has only native frames: %s",
		     object->path, err->message);
	object->has_runtime_note |= err != NULL;
}

static const struct runtime_type *runtime_in(const struct elf_file *file)
{
	const struct runtime_type *const *type = runtime_types;

	while (*type && !(*type)->is_in(file))
		type++;
	return *type;
}

// Segments may share the pages at a mapping's ends, so this takes the one that fills most of it.
static bool find_bias(const struct elf_file *file, const struct mapping *mapping, uint64_t *out)
{
	uint64_t end = mapping_offset_of(mapping, mapping->end), most = 0;

	vector_each (load, &file->loads) {
		uint64_t from = MAX(load->offset, mapping->offset);
		uint64_t until = MIN(load->offset + load->size, end);

		if (until <= from || until - from <= most)
			continue;
		most = until - from;
		*out = mapping->start - mapping->offset + load->offset - load->address;
	}
	return most;
}

void runtimes_examine(const struct runtime_finder *finder, struct process *process,
		      const struct mapping *mapping)
{
	struct object *object = mapping->object;

	if (!finder->is_live || !object->rules)
		return;
	if (!object->was_examined && object->kind == OBJECT_FILE)
		object->runtime = runtime_in(object->binary->file);
	object->was_examined = true;
	if (!object->runtime)
		return;
	for (const struct process_runtime *known = process->runtimes; known; known = known->next) {
		if (known->object == object->serial)
			return;
	}
	uint64_t bias = 0;

	if (find_bias(object->binary->file, mapping, &bias))
		attach(finder, process, object, bias);
}

static bool has_name_of_runtime(const char *path)
{
	for (const struct runtime_type *const *type = runtime_types; *type; type++) {
		for (const char *const *prefix = (*type)->file_prefixes; *prefix; prefix++) {
			if (text_starts_with(path_base(path), *prefix))
				return true;
		}
	}
	return false;
}

void runtimes_on_mapping(const struct runtime_finder *finder, struct process *process,
			 const struct mapping *mapping)
{
	if (!finder->is_live || !mapping->object || !has_name_of_runtime(mapping->object->path))
		return;
	objects_load(finder->objects, mapping->object);
	runtimes_examine(finder, process, mapping);
}

void runtimes_on_fork(const struct runtime_finder *finder, const struct process *parent,
		      struct process *child)
{
	SCOPED(vector_free) mapping_list mappings = { 0 };

	if (parent->runtimes && parent != child)
		address_space_list(&child->space, &mappings);
	vector_each (mapping, &mappings) {
		if (mapping->object && mapping->object->runtime)
			runtimes_examine(finder, child, mapping);
	}
}

enum step runtimes_step(struct process *process, const struct runtime_sample *sample,
			bool is_return, struct registers *registers)
{
	enum step status = STEP_UNSUPPORTED;

	for (struct process_runtime *runtime = process->runtimes;
	     runtime && status == STEP_UNSUPPORTED; runtime = runtime->next) {
		runtime->tid = sample->tid;
		if (runtime->state && runtime->type->step)
			status = runtime->type->step(runtime->state, sample, is_return, registers);
	}
	return status;
}

bool runtimes_add_frames(struct process *process, const struct runtime_sample *sample,
			 stack_frame_list *frames)
{
	bool is_learning = false;

	for (struct process_runtime *runtime = process->runtimes; runtime;
	     runtime = runtime->next) {
		size_t known = runtime->functions.pool.count;

		if (!runtime->state)
			continue;
		runtime->tid = sample->tid;
		runtime->type->add_frames(runtime->state, sample, frames);
		is_learning |= !known || runtime->functions.pool.count > known;
	}
	return is_learning;
}
