// A trace, through each command that reads one. recipe.h describes the input.
#include <zstd.h>

#include "base/cursor.h"
#include "base/file.h"
#include "format/framing.h"
#include "format/schema.h"
#include "tests/fuzz/recipe.h"
#include "tests/fuzz/support.h"

static const struct use {
	const struct command *command;
	const char *arguments;
} uses[] = {
	{ &report_command, "FILE" },
	{ &report_command, "-g caller --percent-limit 0 FILE" },
	{ &report_command, "-g callee --inline --sort sym,srcline FILE" },
	{ &report_command, "--format json -g --sort cmdline,pid,tid,cpu,rank,wait,syscall FILE" },
	{ &report_command, "--format csv --sort srcfile,sym FILE FILE" },
	{ &report_command, "--imbalance FILE" },
	{ &report_command, "--time 0.001, --cpu 0-1 --focus a --ignore z --charge-to m FILE" },
	{ &report_command, "--callers main FILE" },
	{ &info_command, "FILE" },
	{ &info_command, "--format json FILE" },
	{ &script_command, "FILE" },
	{ &export_command, "--format folded FILE" },
	{ &export_command, "--format pprof --with-args FILE" },
	{ &export_command, "--format firefox FILE" },
	{ &export_command, "--format html FILE" },
	{ &export_command, "--format svg FILE" },
	{ &diff_command, "--children FILE FILE" },
	{ &diff_command, "--format json FILE FILE FILE --vs FILE" },
	{ &annotate_command, "-i FILE" },
	{ &pack_command, "-o - FILE" },
	{ &diff_command, "--format csv --fail-above 1 FILE FILE FILE --vs FILE FILE FILE" },
	{ &report_command, "--imbalance --format json FILE" },
};

struct builder {
	byte_buffer trace;
	uint32_t sequence, segment;
	uint32_t ids_used[STEP_TABLE_MASK + 1];
};

static void begin_segment(struct builder *builder, uint32_t segment)
{
	builder->segment = segment;
	memset(builder->ids_used, 0, sizeof(builder->ids_used));
}

static void begin_trace(struct builder *builder)
{
	file_header_encode(&(struct file_header){ .major = TRACE_MAJOR_VERSION }, &builder->trace);
	builder->sequence = 0;
	begin_segment(builder, 0);
}

static void add_chunk(struct builder *builder, unsigned table, uint32_t rows, struct bytes columns)
{
	static ZSTD_CCtx *compressor; // Making one costs more than most inputs do.
	size_t room = ZSTD_compressBound(columns.size);
	AUTO(free) uint8_t *frame = mem_zalloc(room);

	compressor = compressor ?: ZSTD_createCCtx();
	size_t size = ZSTD_compressCCtx(compressor, frame, room, columns.data, columns.size, 1);
	const struct schema *schema = schema_of(table);
	struct chunk_header header = {
		.type = table,
		.sequence = builder->sequence++,
		.segment = builder->segment,
		.first_id = (schema ? schema->first_id : 1) + builder->ids_used[table],
		.rows = rows,
		.size = size,
		.checksum = framing_checksum((struct bytes){ frame, size }),
	};

	chunk_header_encode(&header, &builder->trace);
	buffer_append(&builder->trace, frame, size);
	builder->ids_used[table] += rows;
}

// A field in a recipe is the same bytes as a column of one row.
static void add_row(struct builder *builder, unsigned table, struct cursor *recipe)
{
	const struct schema *schema = schema_of(table);
	SCOPED(vector_free) byte_buffer columns = { 0 };

	for (size_t i = 0; schema && schema->columns[i].size; i++) {
		unsigned coding = schema->columns[i].coding;
		size_t start = recipe->pos;

		if (coding == CODING_TEXT) {
			cursor_string(recipe);
		} else if (coding == CODING_BYTES) {
			cursor_bytes(recipe, cursor_varint(recipe));
		} else {
			cursor_varint(recipe);
			coding = CODING_PLAIN;
		}
		buffer_varint(&columns, i + 1);
		buffer_varint(&columns, coding);
		buffer_varint(&columns, recipe->pos - start);
		buffer_append(&columns, recipe->data + start, recipe->pos - start);
	}
	add_chunk(builder, table, 1, buffer_bytes(&columns));
}

static void take_step(struct builder *builder, struct cursor *recipe)
{
	unsigned step = cursor_u8(recipe), table = step & STEP_TABLE_MASK;

	switch (step >> STEP_KIND_SHIFT) {
	case STEP_COLUMNS: {
		uint32_t rows = cursor_varint(recipe);

		add_chunk(builder, table, rows, cursor_bytes(recipe, cursor_varint(recipe)));
		break;
	}
	case STEP_SKIP_IDS:
		builder->ids_used[table] += cursor_varint(recipe);
		break;
	case STEP_SEGMENT:
		begin_segment(builder, builder->segment + 1);
		break;
	case STEP_TRACE:
		begin_trace(builder);
		break;
	case STEP_VERBATIM: {
		struct bytes rest = cursor_bytes(recipe, cursor_left(recipe));

		buffer_append(&builder->trace, rest.data, rest.size);
		break;
	}
	default:
		add_row(builder, table, recipe);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor recipe = cursor_over((struct bytes){ data, size });
	const struct use *use = &uses[cursor_u8(&recipe) % ARRAY_SIZE(uses)];
	struct builder builder = { 0 };

	while (cursor_left(&recipe))
		take_step(&builder, &recipe);
	SCOPED(fd_close) int fd = fd_with(buffer_bytes(&builder.trace));

	vector_free(&builder.trace);
	run_command(use->command, use->arguments, fd);
	return 0;
}
