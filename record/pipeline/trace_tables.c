#include "record/pipeline/trace_tables.h"

#include "base/child_index.h"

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

struct known_script_object {
	const char *key; // Its runtime's object_name.
	uint32_t id;
};

// Processes that run the same script share its rows.
struct known_script_function {
	struct script_identity key;
	uint32_t id;
};

struct known_line {
	struct {
		uint32_t function, line;
	} key;
	uint32_t id;
};

struct known_mapping {
	struct mapping_key {
		uint64_t start, end, time;
		uint32_t process, object;
	} key;
};

struct trace_tables {
	struct writer *writer;
	uint32_t segment;
	size_t thread_count, stack_count;
	INTERN(struct known_object) objects;
	INTERN(struct known_function) functions;
	INTERN(struct known_location) locations;
	INTERN(struct known_script_object) script_objects;
	INTERN(struct known_script_function) script_functions;
	INTERN(struct known_line) lines;
	struct child_index stacks;
	INTERN(struct known_mapping) mappings;
	struct mapping_key last_mapping; // Spares most frames a lookup.
};

struct trace_tables *trace_tables_create(struct writer *writer)
{
	struct trace_tables *tables = mem_zalloc(sizeof(*tables));

	tables->writer = writer;
	return tables;
}

static void forget_all(struct trace_tables *tables)
{
	tables->thread_count = tables->stack_count = 0;
	intern_free(&tables->objects);
	intern_free(&tables->functions);
	intern_free(&tables->locations);
	intern_free(&tables->script_objects);
	intern_free(&tables->script_functions);
	intern_free(&tables->lines);
	child_index_free(&tables->stacks);
	intern_free(&tables->mappings);
	tables->last_mapping = (struct mapping_key){ 0 };
}

void trace_tables_destroy(struct trace_tables *tables)
{
	if (tables)
		forget_all(tables);
	free(tables);
}

void trace_tables_start_segment(struct trace_tables *tables)
{
	forget_all(tables);
	tables->segment++;
	writer_start_segment(tables->writer);
}

size_t trace_tables_size(const struct trace_tables *tables)
{
	return tables->thread_count + tables->functions.count + tables->locations.count +
	       tables->lines.count + tables->stack_count + tables->mappings.count;
}

// Whether a row has yet to be written in this segment. The caller must then write it.
static bool needs_row(const struct trace_tables *tables, uint32_t *segment)
{
	bool due = *segment != tables->segment;

	*segment = tables->segment;
	return due;
}

void trace_tables_process(struct trace_tables *tables, struct process *process)
{
	if (process->is_outsider || !needs_row(tables, &process->segment))
		return;
	writer_add(tables->writer,
		   &(struct trace_process){
			   .serial = process->serial,
			   .parent = process->parent,
			   .pid = process->pid,
			   .flags = process->replaced_parent ? PROCESS_REPLACED_PARENT : 0,
			   .start = process->start,
			   .end = process->exit_was_lost ? 0 : process->end,
			   .name = process->name,
			   .arguments = buffer_bytes(&process->arguments),
		   });
}

uint32_t trace_tables_thread(struct trace_tables *tables, struct process *process,
			     struct thread *thread, const char *cgroup)
{
	trace_tables_process(tables, process);
	if (!needs_row(tables, &thread->segment))
		return thread->id;
	struct trace_thread row = { .process = process->serial,
				    .pid = process->pid,
				    .tid = thread->key,
				    .name = thread->name,
				    .cgroup = cgroup };

	tables->thread_count++;
	return thread->id = writer_add(tables->writer, &row);
}

void trace_tables_name_earlier(struct trace_tables *tables, const struct thread *thread,
			       const char *name, const char *cgroup)
{
	writer_add(tables->writer,
		   &(struct trace_thread){ thread->process, thread->pid, thread->key,
					   THREAD_NAMES_EARLIER, name, cgroup });
}

static uint32_t flags_of(const struct binary *binary)
{
	return (binary->symbols.has_locals ? 0 : OBJECT_STRIPPED) |
	       (binary->file->header.e_ident[EI_CLASS] == ELFCLASS32 ? OBJECT_32_BIT : 0) |
	       (binary->go.function_count ? OBJECT_GO : 0);
}

static uint32_t write_object(struct trace_tables *tables, const struct object *object)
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
		row.flags = flags_of(object->binary);
		row.content_hash = content_hash_bytes(&object->hash);
		row.modified = object->key.version.modified;
	}
	return writer_add(tables->writer, &row);
}

static uint32_t object_id(struct trace_tables *tables, const struct object *object)
{
	struct known_object *known = intern_item(&tables->objects, object->serial);

	if (!known->id)
		known->id = write_object(tables, object);
	return known->id;
}

void trace_tables_mapping(struct trace_tables *tables, const struct process *process,
			  const struct mapping *mapping)
{
	struct mapping_key key = { mapping->start, mapping->end, mapping->time, process->serial,
				   mapping->object->serial };
	size_t known = tables->mappings.count;

	if (memcmp(&key, &tables->last_mapping, sizeof(key)) == 0)
		return;
	tables->last_mapping = key;
	if (intern_id(&tables->mappings, key) < known)
		return;
	writer_add(tables->writer, &(struct trace_mapping){
					   .process = process->serial,
					   .object = object_id(tables, mapping->object),
					   .time = mapping->time,
					   .address = mapping->start,
					   .size = mapping->end - mapping->start,
					   .offset = mapping->offset,
				   });
}

static uint32_t function_id(struct trace_tables *tables, const struct code_location *where,
			    const struct function *function)
{
	struct known_function *known =
		intern_item(&tables->functions, { function->start, function->size,
						  where->object->serial, where->load });

	if (!known->id) {
		struct trace_function row = { object_id(tables, where->object), function->start,
					      function->size, function->name, function->file };

		known->id = writer_add(tables->writer, &row);
	}
	return known->id;
}

static uint32_t write_location(struct trace_tables *tables, const struct code_location *where)
{
	struct function function;

	if (where->function)
		function = *where->function;
	else if (!object_find_function(where->object, where->offset - where->is_return, &function))
		function = (struct function){ 0 };

	struct trace_location row = { function_id(tables, where, &function),
				      where->offset - function.start, where->is_return,
				      where->is_interpreter };

	return writer_add(tables->writer, &row);
}

uint32_t trace_tables_location(struct trace_tables *tables, const struct code_location *where)
{
	struct known_location *known =
		intern_item(&tables->locations,
			    { where->offset, where->object->serial,
			      where->load << 2 | where->is_interpreter << 1 | where->is_return });

	if (!known->id)
		known->id = write_location(tables, where);
	return known->id;
}

static uint32_t write_script_function(struct trace_tables *tables,
				      const struct script_function *function)
{
	struct known_script_object *object =
		intern_item(&tables->script_objects, function->object_name);

	if (!object->id)
		object->id = writer_add(tables->writer,
					&(struct trace_object){ .kind = OBJECT_SCRIPT,
								.path = function->object_name });
	return writer_add(tables->writer,
			  &(struct trace_function){ object->id, function->first_line, 0,
						    function->name, function->file });
}

uint32_t trace_tables_script_location(struct trace_tables *tables,
				      const struct script_function *function, uint32_t line)
{
	struct known_script_function *known =
		intern_item(&tables->script_functions, function->identity);

	if (!known->id)
		known->id = write_script_function(tables, function);

	struct known_line *location = intern_item(&tables->lines, { known->id, line });

	if (!location->id)
		location->id =
			writer_add(tables->writer, &(struct trace_location){ .function = known->id,
									     .offset = line });
	return location->id;
}

void trace_tables_late_name(struct trace_tables *tables, const struct code_location *where)
{
	struct trace_late_name row = { function_id(tables, where, where->function),
				       where->offset - where->function->start };

	writer_add(tables->writer, &row);
}

uint32_t trace_tables_stack(struct trace_tables *tables, uint32_t parent, uint32_t location)
{
	uint32_t fresh = FIRST_STACK_ID + tables->stack_count;
	uint32_t id = child_index_child(&tables->stacks, parent, location, fresh);

	if (id == fresh) {
		writer_add(tables->writer, &(struct trace_stack){ parent, location });
		tables->stack_count++;
	}
	return id;
}
