#include "report/export/pack.h"

#include <string.h>

#include "base/file.h"
#include "base/units.h"
#include "format/reader.h"
#include "format/schema.h"
#include "format/writer.h"
#include "profile/quality.h"

#define LOST_ID (UINT32_MAX - 1) // No row has it, so what rests on a lost row stays lost.

// A damaged trace has gaps in its ids and the copy has none, so these fields are renumbered.
static const struct reference {
	enum trace_table table, target;
	size_t offset;
} references[] = {
	{ TRACE_MAPPINGS, TRACE_OBJECTS, offsetof(struct trace_mapping, object) },
	{ TRACE_FUNCTIONS, TRACE_OBJECTS, offsetof(struct trace_function, object) },
	{ TRACE_LOCATIONS, TRACE_FUNCTIONS, offsetof(struct trace_location, function) },
	{ TRACE_STACKS, TRACE_STACKS, offsetof(struct trace_stack, parent) },
	{ TRACE_STACKS, TRACE_LOCATIONS, offsetof(struct trace_stack, location) },
	{ TRACE_SAMPLES, TRACE_THREADS, offsetof(struct trace_sample, thread) },
	{ TRACE_SAMPLES, TRACE_EVENTS, offsetof(struct trace_sample, event) },
	{ TRACE_SAMPLES, TRACE_STACKS, offsetof(struct trace_sample, stack) },
	{ TRACE_SAMPLES, TRACE_THREADS, offsetof(struct trace_sample, waker_thread) },
	{ TRACE_SAMPLES, TRACE_STACKS, offsetof(struct trace_sample, waker_stack) },
	{ TRACE_HEAP_CHANGES, TRACE_THREADS, offsetof(struct trace_heap_change, thread) },
	{ TRACE_HEAP_CHANGES, TRACE_STACKS, offsetof(struct trace_heap_change, stack) },
	{ TRACE_LATE_NAMES, TRACE_FUNCTIONS, offsetof(struct trace_late_name, function) },
};

struct packer {
	struct writer *writer;
	bool with_arguments, is_damaged;
	VECTOR(uint32_t) new_ids[TRACE_TABLE_LIMIT]; // In this segment; 0 for a row that is lost.
};

static void packer_deinit(struct packer *packer)
{
	writer_destroy(packer->writer);
	for (size_t table = 0; table < TRACE_TABLE_LIMIT; table++)
		vector_free(&packer->new_ids[table]);
}

static uint32_t new_id(const struct packer *packer, enum trace_table table, uint32_t id)
{
	if (id < schema_of(table)->first_id)
		return id;
	if (id >= packer->new_ids[table].count)
		return LOST_ID;
	return packer->new_ids[table].items[id] ?: LOST_ID;
}

static void renumber(const struct packer *packer, enum trace_table table, void *row)
{
	for (size_t i = 0; i < ARRAY_SIZE(references); i++) {
		if (references[i].table != table)
			continue;
		uint32_t *id = (void *)((char *)row + references[i].offset);

		*id = new_id(packer, references[i].target, *id);
	}
	if (table == TRACE_SAMPLES && packer->is_damaged) // Their ids are not renumbered.
		((struct trace_sample *)row)->branches.size = 0;
	// A leader that comes after its member has no new id yet, so damage loses it.
	if (table == TRACE_EVENTS && packer->is_damaged) {
		struct trace_event *event = row;

		event->leader = new_id(packer, TRACE_EVENTS, event->leader);
	}
}

static void drop_arguments(enum trace_table table, void *row)
{
	if (table == TRACE_RUNS) {
		struct bytes *command = &((struct trace_run *)row)->command;
		const uint8_t *end = command->size ? memchr(command->data, 0, command->size) : NULL;

		command->size = end ? end + 1 - command->data : 0;
	} else if (table == TRACE_PROCESSES) {
		((struct trace_process *)row)->arguments.size = 0;
	}
}

static void copy_chunk(struct packer *packer, const struct trace_chunk *chunk)
{
	size_t size = schema_of(chunk->table)->row_size;
	AUTO(free) void *row = mem_zalloc(size);

	if (chunk->starts_segment) {
		writer_start_segment(packer->writer);
		for (size_t table = 0; table < TRACE_TABLE_LIMIT; table++)
			packer->new_ids[table].count = 0;
	}
	if (chunk->table == TRACE_SOURCES) // The profile has them.
		return;
	for (uint32_t i = 0; i < chunk->count; i++) {
		memcpy(row, (const char *)chunk->rows + i * size, size);
		renumber(packer, chunk->table, row);
		if (!packer->with_arguments)
			drop_arguments(chunk->table, row);

		uint32_t id = writer_add_row(packer->writer, chunk->table, row);

		// Nothing refers to these two.
		if (chunk->table != TRACE_SAMPLES && chunk->table != TRACE_HEAP_CHANGES)
			*vector_slot(&packer->new_ids[chunk->table], chunk->first_id + i) = id;
	}
}

static uint32_t restate_object(struct writer *writer, const struct profile *profile, uint32_t id)
{
	const struct profile_object *object = &profile->objects.items[id];
	struct trace_object row = {
		.kind = object->key.kind,
		.flags = object->flags,
		.path = profile_text(profile, object->key.path),
		.build_id = strings_bytes(&profile->strings, object->key.build_id),
		.content_hash = strings_bytes(&profile->strings, object->key.content_hash),
		.loads = strings_bytes(&profile->strings, object->loads),
	};

	return writer_add(writer, &row);
}

static void add_sources(struct writer *writer, const struct profile *profile)
{
	AUTO(free) uint32_t *objects = mem_array(profile->objects.count, sizeof(*objects));

	vector_each (source, &profile->sources) {
		uint32_t *object = &objects[source->key.object];

		// A script's lines are in its locations.
		if (profile->objects.items[source->key.object].key.kind == OBJECT_SCRIPT)
			continue;
		if (!*object)
			*object = restate_object(writer, profile, source->key.object);

		struct trace_source row = {
			.object = *object,
			.offset = source->key.offset,
			.depth = source->key.depth,
			.line = source->line,
			.function = profile_text(profile, source->function),
			.file = profile_text(profile, source->file),
		};

		writer_add(writer, &row);
	}
}

// Ends the copy with what readers take for the same kind of damage, after a note that explains it.
static struct error *finish(struct writer *writer, const struct trace_damage *damage, int out)
{
	static const uint8_t no_chunk[CHUNK_HEADER_SIZE];
	static const uint8_t cut_chunk[] = CHUNK_MARKER;
	bool is_damaged = damage->bytes || damage->chunks;

	if (!is_damaged && !damage->cut)
		return writer_flush(writer);

	AUTO(free)
	char *text = mem_printf(
		"the trace was %s before it was packed, which lost %s sample%s or more",
		is_damaged ? "damaged" : "cut short", units_count(damage->rows[TRACE_SAMPLES]).text,
		units_plural(damage->rows[TRACE_SAMPLES]));

	writer_add(writer, &(struct trace_note){ text });
	TRY(writer_flush(writer));

	int code = fd_write_all(out, is_damaged ? (struct bytes){ no_chunk, sizeof(no_chunk) }
						: (struct bytes){ cut_chunk, sizeof(cut_chunk) });

	return code ? error_system(code, "write failed") : NULL;
}

struct error *pack_trace(const struct profile *profile, bool with_arguments, int in, int out)
{
	AUTO(reader_close) struct reader *reader = NULL;
	SCOPED(packer_deinit)
	struct packer packer = { .writer = writer_create(out),
				 .with_arguments = with_arguments,
				 .is_damaged = input_is_damaged(profile->inputs.items) };

	TRY(reader_open(in, &reader));
	for (;;) {
		const struct trace_chunk *chunk;

		TRY(reader_next(reader, &chunk));
		if (!chunk)
			break;
		copy_chunk(&packer, chunk);
	}
	add_sources(packer.writer, profile);
	return finish(packer.writer, reader_damage(reader), out);
}
