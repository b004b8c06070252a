#include "tests/support/sketch.h"

#include <fcntl.h>
#include <stdio.h>
#include <xxhash.h>

#include "base/file.h"

static void open_segment(struct sketch *sketch)
{
	struct trace_event event = { "cpu-clock", EVENT_COUNTS_NANOSECONDS, .frequency = 1000 };

	writer_add(sketch->writer, &sketch->run);
	sketch->next.event = writer_add(sketch->writer, &event);
	sketch_thread(sketch, "app", 100, 100);
}

struct sketch sketch_begin(const char *path)
{
	return sketch_begin_run(path, (struct trace_run){ 0 });
}

struct sketch sketch_begin_run(const char *path, struct trace_run run)
{
	run.id = run.planned = 1;
	run.start = SKETCH_START;
	run.command = (struct bytes){ (const uint8_t *)"./app", sizeof("./app") };
	run.host = "testhost";
	run.call_graph = CALL_GRAPH_UNWIND;

	struct sketch sketch = {
		.run = run,
		.fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600),
		.next = { .time = SKETCH_START, .period = SKETCH_PERIOD, .cpu_plus_one = 1 },
	};

	assert_true(sketch.fd >= 0);
	sketch.writer = writer_create(sketch.fd);
	open_segment(&sketch);
	return sketch;
}

void sketch_segment(struct sketch *sketch)
{
	writer_start_segment(sketch->writer);
	open_segment(sketch);
}

void sketch_thread(struct sketch *sketch, const char *name, uint32_t pid, uint32_t tid)
{
	struct trace_thread thread = { .process = pid, .pid = pid, .tid = tid, .name = name };

	sketch->next.thread = writer_add(sketch->writer, &thread);
}

uint32_t sketch_frame(struct sketch *sketch, uint32_t parent, struct trace_function function)
{
	struct trace_location location = { .function = writer_add(sketch->writer, &function) };
	struct trace_stack stack = { parent, writer_add(sketch->writer, &location) };

	return writer_add(sketch->writer, &stack);
}

static uint32_t add_named_frame(struct sketch *sketch, uint32_t parent, char *frame)
{
	struct trace_object object = { .kind = OBJECT_FILE, .path = "/bin/app" };
	struct trace_function function = { .start = XXH32(frame, strlen(frame), 0), .size = 16 };
	const char *first = strsep(&frame, "!");

	function.name = frame ? frame + (*frame == '!') : first;
	if (frame && *frame == '!')
		function.file = first;
	else if (frame)
		object.path = first;
	if (object.path[0] == '[')
		object.kind = strstr(object.path, "JIT") ? OBJECT_JIT : OBJECT_KERNEL;
	function.object = writer_add(sketch->writer, &object);
	return sketch_frame(sketch, parent, function);
}

void sketch_samples_at(struct sketch *sketch, uint32_t stack, unsigned count)
{
	sketch->next.stack = stack;
	for (unsigned i = 0; i < count; i++, sketch->next.time += SKETCH_PERIOD)
		writer_add(sketch->writer, &sketch->next);
}

void sketch_samples(struct sketch *sketch, const char *stack, unsigned count)
{
	AUTO(free) char *frames = mem_strdup(stack);
	uint32_t id = sketch->root;

	for (char *rest = frames; rest;)
		id = add_named_frame(sketch, id, strsep(&rest, ";"));
	sketch_samples_at(sketch, id, count);
}

void sketch_abandon(struct sketch *sketch)
{
	assert_no_error(writer_flush(sketch->writer));
	writer_destroy(sketch->writer);
	fd_close(&sketch->fd);
}

void sketch_finish(struct sketch *sketch)
{
	uint64_t elapsed = sketch->next.time - SKETCH_START;
	struct trace_end end = {
		.flags = END_HAS_STATUS | END_HAS_CPU_TIME | END_HAS_ELAPSED,
		.elapsed = elapsed,
		.user_time = elapsed,
		.machine_time = elapsed * (1 + sketch->busy_neighbours),
	};

	writer_add(sketch->writer, &end);
	sketch_abandon(sketch);
}

json_t *hwprof_json(const char *arguments)
{
	static json_t *answer;
	const char *text = shell("$HWPROF %s --format json", arguments).out;
	json_error_t error;

	json_decref(answer);
	answer = json_loads(text, JSON_REJECT_DUPLICATES, &error);
	if (!answer)
		fail_msg("not JSON: %s\n%s", error.text, text);
	return answer;
}

const char *report_rows(const char *arguments, const char *key, const char *field)
{
	json_t *answer = hwprof_json(until_test_ends(mem_printf("report %s", arguments)));
	json_t *rows =
		json_object_get(json_array_get(json_object_get(answer, "events"), 0), "rows");
	const char *text = "";

	assert_non_null(rows);
	for (size_t i = 0; i < json_array_size(rows); i++) {
		json_t *row = json_array_get(rows, i);

		assert_true(json_is_string(json_object_get(row, key)));
		assert_true(json_is_number(json_object_get(row, field)));
		text = until_test_ends(mem_printf("%s%s%s=%g", text, i ? " " : "",
						  json_string_value(json_object_get(row, key)),
						  json_number_value(json_object_get(row, field))));
	}
	return text;
}

long long json_member(const json_t *object, const char *key)
{
	const json_t *member = json_object_get(object, key);

	assert_true(json_is_integer(member) || json_is_boolean(member));
	return json_is_boolean(member) ? json_is_true(member) : json_integer_value(member);
}
