// resample loop|threads COUNT [THREADS] <TRACE >TRACE: stands in for a long recording, by drawing
// COUNT samples at random from a short one's.
//
// `threads` is a steady program with 64 threads, or THREADS, that move among 64 CPUs. It makes no
// new stacks. `loop` is a compiler that runs over and over. Each run is a new process, and some of
// its stacks are new: the inner frames of one recorded stack, on top of other callers that were
// recorded for the same call. As in the recorder, a segment describes what it uses, and ends when
// it is full.
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "format/writer.h"
#include "profile/load.h"

enum {
	SEGMENT_SIZE = 1 << 20, // The recorder's.
	SAMPLES_PER_PROCESS = 28000, // A compilation at 4 kHz.
	NEW_STACK_PERCENT =
		16, // docs/reference/benchmarks.md compares the result with a real loop.
	THREADS = 64,
	CPUS = 64,
};

typedef VECTOR(uint32_t) id_list;

// What the current segment has described.
struct segment {
	size_t size;
	id_list functions, locations, stacks; // Its ids, or 0, by the recording's.
	struct child_index children;
	uint32_t last_stack, first_thread;
};

struct resampler {
	struct profile recording;
	id_list *stacks_by_location;
	id_list inner_frames;
	struct writer *writer;
	struct segment segment;
	uint32_t process, threads;
};

static uint32_t write_function(struct resampler *self, uint32_t id)
{
	const struct profile *recording = &self->recording;
	const struct profile_function *function = &recording->functions.items[id];
	uint32_t *written = vector_slot(&self->segment.functions, id);
	struct trace_function row = { function->key.object + 1, function->key.start,
				      function->key.size,
				      profile_text(recording, function->key.name),
				      profile_text(recording, function->key.file) };

	if (!*written) {
		*written = writer_add(self->writer, &row);
		self->segment.size++;
	}
	return *written;
}

static uint32_t write_location(struct resampler *self, uint32_t id)
{
	if (id == NO_ID)
		return 0;

	const struct profile_location *location = &self->recording.locations.items[id];
	uint32_t *written = vector_slot(&self->segment.locations, id);

	if (!*written) {
		uint64_t start = self->recording.functions.items[location->function].key.start;
		struct trace_location row = { write_function(self, location->function),
					      location->key.offset - start,
					      .is_return = location->key.is_return };

		*written = writer_add(self->writer, &row);
		self->segment.size++;
	}
	return *written;
}

static uint32_t write_frame(struct resampler *self, uint32_t parent, uint32_t location)
{
	struct segment *segment = &self->segment;
	uint32_t id =
		child_index_child(&segment->children, parent, location, segment->last_stack + 1);

	if (id > segment->last_stack) {
		struct trace_stack row = { parent, write_location(self, location) };

		segment->last_stack = writer_add(self->writer, &row);
		segment->size++;
	}
	return id;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the recorded stack.
static uint32_t write_stack(struct resampler *self, uint32_t id)
{
	const struct profile_stack *stack = &self->recording.stacks.items[id];
	uint32_t *written = vector_slot(&self->segment.stacks, id);

	if (id < FIRST_STACK_ID)
		return id;
	if (!*written)
		*written = write_frame(self, write_stack(self, stack->parent), stack->location);
	return *written;
}

static uint32_t write_new_stack(struct resampler *self, uint32_t id)
{
	const struct profile_stack *stacks = self->recording.stacks.items;
	id_list *inner = &self->inner_frames;

	if (id < FIRST_STACK_ID)
		return id;
	for (size_t kept = random() % stacks[id].depth; kept--; id = stacks[id].parent)
		vector_push(inner, stacks[id].location);
	if (stacks[id].location != NO_ID) {
		const id_list *others = &self->stacks_by_location[stacks[id].location];

		id = others->items[random() % others->count];
	}

	uint32_t written = write_stack(self, id);

	while (inner->count)
		written = write_frame(self, written, inner->items[--inner->count]);
	return written;
}

static void write_process(struct resampler *self)
{
	struct trace_process process = { self->process, .pid = self->process, .name = "app" };

	writer_add(self->writer, &process);
	for (uint32_t i = 0; i < self->threads; i++) {
		struct trace_thread row = { process.serial, process.pid, process.pid + i,
					    .name = "app" };

		self->segment.first_thread = writer_add(self->writer, &row) - i;
	}
}

static void segment_deinit(struct segment *segment)
{
	vector_free(&segment->functions);
	vector_free(&segment->locations);
	vector_free(&segment->stacks);
	child_index_free(&segment->children);
}

static void start_segment(struct resampler *self)
{
	const struct profile *recording = &self->recording;
	const struct strings *strings = &recording->strings;

	segment_deinit(&self->segment);
	self->segment = (struct segment){ .last_stack = FIRST_STACK_ID - 1 };
	vector_resize(&self->segment.stacks, recording->stacks.count);
	writer_start_segment(self->writer);
	writer_add(self->writer, &recording->runs.items->row);
	writer_add(self->writer, &(struct trace_event){ profile_event_name(recording, 0),
							.flags = recording->events.items->flags });
	vector_each (object, &recording->objects)
		writer_add(self->writer, &(struct trace_object){
						 object->key.kind, object->flags,
						 strings_text(strings, object->key.path),
						 strings_bytes(strings, object->key.build_id),
						 strings_bytes(strings, object->key.content_hash),
						 .loads = strings_bytes(strings, object->loads) });
	write_process(self);
}

static void write_sample(struct resampler *self, uint64_t index, bool is_loop)
{
	const struct profile *recording = &self->recording;
	const struct profile_sample *drawn =
		&recording->samples.items[random() % recording->samples.count];
	uint32_t stack = recording->buckets.items[drawn->bucket].key.stack;
	bool is_new = is_loop && random() % 100 < NEW_STACK_PERCENT;
	struct trace_sample row = {
		.time = recording->samples.items->time + index * drawn->period,
		.period = drawn->period,
		.thread = self->segment.first_thread + random() % self->threads,
		.event = 1,
		.stack = is_new ? write_new_stack(self, stack) : write_stack(self, stack),
		.cpu_plus_one = 1 + (is_loop ? self->process % 2 : random() % CPUS),
	};

	writer_add(self->writer, &row);
}

static struct error *resample(struct resampler *self, bool is_loop, uint64_t count)
{
	struct profile *recording = &self->recording;

	TRY(profile_load(recording, STDIN_FILENO, "standard input",
			 &(struct query){ .keep_samples = true }));
	if (!recording->samples.count)
		return error_new("the trace has no samples");
	self->stacks_by_location = mem_array(recording->locations.count, sizeof(id_list));
	for (uint32_t id = FIRST_STACK_ID; id < recording->stacks.count; id++) {
		uint32_t location = recording->stacks.items[id].location;

		if (location != NO_ID)
			vector_push(&self->stacks_by_location[location], id);
	}
	for (uint64_t i = 0; i < count; i++) {
		if (!i || self->segment.size >= SEGMENT_SIZE)
			start_segment(self);
		if (is_loop && (i + 1) % SAMPLES_PER_PROCESS == 0) {
			self->process++;
			write_process(self);
		}
		write_sample(self, i, is_loop);
	}
	writer_add(self->writer, &(struct trace_end){ 0 });
	return writer_flush(self->writer);
}

int main(int argc, char **argv)
{
	if (argc < 3 || argc > 4 ||
	    (strcmp(argv[1], "loop") != 0 && strcmp(argv[1], "threads") != 0))
		errx(2, "usage: resample loop|threads COUNT [THREADS] <TRACE >TRACE");

	bool is_loop = strcmp(argv[1], "loop") == 0;
	long threads = argc == 4 ? strtol(argv[3], NULL, 10) : THREADS;
	struct resampler self = { .writer = writer_create(STDOUT_FILENO),
				  .process = 1,
				  .threads = is_loop || threads < 1 ? 1 : threads };
	struct error *failure = resample(&self, is_loop, strtoull(argv[2], NULL, 10));

	if (failure)
		errx(1, "%s", failure->message);
	return 0;
}
