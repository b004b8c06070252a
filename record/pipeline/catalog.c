#include "record/pipeline/catalog.h"

struct known_object {
	uint32_t key; // Its serial.
	uint32_t id;
};

struct known_function {
	struct {
		uint64_t start, size;
		uint32_t object, load;
	} key;
	uint32_t id;
};

struct known_location {
	struct {
		uint64_t offset;
		uint32_t object, load_and_kind;
	} key;
	uint32_t id;
};

struct known_stack {
	struct trace_stack key;
	uint32_t id;
};

struct catalog {
	struct writer *writer;
	uint32_t segment;
	size_t thread_count;
	INTERN(struct known_object) objects;
	INTERN(struct known_function) functions;
	INTERN(struct known_location) locations;
	INTERN(struct known_stack) stacks;
};

struct catalog *catalog_create(struct writer *writer)
{
	struct catalog *catalog = mem_zalloc(sizeof(*catalog));

	catalog->writer = writer;
	return catalog;
}

static void forget_all(struct catalog *catalog)
{
	catalog->thread_count = 0;
	intern_free(&catalog->objects);
	intern_free(&catalog->functions);
	intern_free(&catalog->locations);
	intern_free(&catalog->stacks);
}

void catalog_destroy(struct catalog *catalog)
{
	if (catalog)
		forget_all(catalog);
	free(catalog);
}

void catalog_start_segment(struct catalog *catalog)
{
	forget_all(catalog);
	catalog->segment++;
	writer_start_segment(catalog->writer);
}

size_t catalog_size(const struct catalog *catalog)
{
	return catalog->thread_count + catalog->functions.count + catalog->locations.count +
	       catalog->stacks.count;
}

// Whether a thing is yet to be described in this segment. The caller goes on to do so.
static bool is_due(const struct catalog *catalog, uint32_t *segment)
{
	bool due = *segment != catalog->segment;

	*segment = catalog->segment;
	return due;
}

void catalog_process(struct catalog *catalog, struct process *process)
{
	if (!is_due(catalog, &process->segment))
		return;
	writer_add(catalog->writer,
		   &(struct trace_process){
			   .serial = process->serial,
			   .parent = process->parent,
			   .pid = process->pid,
			   .flags = process->replaced_parent ? PROCESS_REPLACED_PARENT : 0,
			   .start = process->start,
			   .end = process->end,
			   .name = process->name,
			   .arguments = buffer_bytes(&process->arguments),
		   });
}

uint32_t catalog_thread(struct catalog *catalog, struct process *process, struct thread *thread)
{
	catalog_process(catalog, process);
	if (!is_due(catalog, &thread->segment))
		return thread->id;
	struct trace_thread row = { .process = process->serial,
				    .pid = process->pid,
				    .tid = thread->key,
				    .name = thread->name };

	catalog->thread_count++;
	return thread->id = writer_add(catalog->writer, &row);
}

void catalog_name_earlier(struct catalog *catalog, const struct thread *thread, const char *name)
{
	writer_add(catalog->writer,
		   &(struct trace_thread){ thread->process, thread->pid, thread->key,
					   THREAD_NAMES_EARLIER, name });
}

static uint32_t write_object(struct catalog *catalog, const struct object *object)
{
	SCOPED(vector_free) VECTOR(struct trace_load) loads = { 0 };
	struct trace_object row = { .kind = object->kind,
				    .path = object->path,
				    .process = object->process };

	row.build_id = buffer_bytes(&object->build_id);
	if (object->binary) {
		const struct elf_file *file = object->binary->file;

		vector_each (load, &file->loads)
			vector_push(&loads,
				    (struct trace_load){ load->offset, load->address, load->size });
		row.loads = (struct bytes){ (const uint8_t *)loads.items,
					    loads.count * sizeof(*loads.items) };
		row.build_id = file->build_id;
	}
	if (object->kind == OBJECT_FILE && !object->binary) {
		row.flags = OBJECT_UNREADABLE;
	} else if (object->kind == OBJECT_FILE) {
		row.flags = object->binary->symbols.has_locals ? 0 : OBJECT_STRIPPED;
		row.content_hash = content_hash_bytes(&object->hash);
		row.modified = object->key.modified;
	}
	return writer_add(catalog->writer, &row);
}

static uint32_t object_id(struct catalog *catalog, const struct object *object)
{
	struct known_object *known = intern_item(&catalog->objects, object->serial);

	if (!known->id)
		known->id = write_object(catalog, object);
	return known->id;
}

void catalog_mapping(struct catalog *catalog, const struct process *process,
		     struct mapping *mapping)
{
	if (!is_due(catalog, &mapping->segment))
		return;
	writer_add(catalog->writer, &(struct trace_mapping){
					    .process = process->serial,
					    .object = object_id(catalog, mapping->object),
					    .time = mapping->time,
					    .address = mapping->start,
					    .size = mapping->end - mapping->start,
					    .offset = mapping->offset,
				    });
}

static uint32_t function_id(struct catalog *catalog, const struct place *place,
			    const struct function *function)
{
	struct known_function *known =
		intern_item(&catalog->functions, { function->start, function->size,
						   place->object->serial, place->load });

	if (!known->id) {
		struct trace_function row = { object_id(catalog, place->object), function->start,
					      function->size, function->name, function->file };

		known->id = writer_add(catalog->writer, &row);
	}
	return known->id;
}

static uint32_t write_location(struct catalog *catalog, const struct place *place)
{
	struct function function;

	if (place->function)
		function = *place->function;
	else if (!object_find_function(place->object, place->offset - place->is_return, &function))
		function = (struct function){ 0 };

	struct trace_location row = { function_id(catalog, place, &function),
				      place->offset - function.start, place->is_return };

	return writer_add(catalog->writer, &row);
}

uint32_t catalog_location(struct catalog *catalog, const struct place *place)
{
	struct known_location *known =
		intern_item(&catalog->locations, { place->offset, place->object->serial,
						   place->load << 1 | place->is_return });

	if (!known->id)
		known->id = write_location(catalog, place);
	return known->id;
}

void catalog_late_name(struct catalog *catalog, const struct place *place)
{
	struct trace_late_name row = { function_id(catalog, place, place->function),
				       place->offset - place->function->start };

	writer_add(catalog->writer, &row);
}

uint32_t catalog_stack(struct catalog *catalog, uint32_t parent, uint32_t location)
{
	struct known_stack *known = intern_item(&catalog->stacks, { parent, location });

	if (!known->id)
		known->id = writer_add(catalog->writer, &known->key);
	return known->id;
}
