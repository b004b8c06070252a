#include "report/annotate/code.h"

#include <inttypes.h>
#include <sys/param.h>

#include "report/annotate/disassembler.h"
#include "report/annotate/targets.h"

enum {
	MAX_CODE_SIZE = 4 << 20,
	BYTES_PER_ROW = 12,
};

struct decoder {
	struct annotation *annotation;
	const struct annotation_request *request;
	const struct elf_file *binary;
	struct disassembler *disassembler;
	struct targets *targets;
	size_t room; // For more code.
};

// A run of code: the function, or a piece that the compiler split off, such as foo.cold.
struct part {
	uint64_t address, offset, size;
	uint8_t *code;
	bool *starts; // By byte: an instruction is known to start here.
};

static void decoder_deinit(struct decoder *decoder)
{
	disassembler_destroy(decoder->disassembler);
	targets_destroy(decoder->targets);
}

uint32_t code_name(const struct annotation_request *request, const char *symbol)
{
	return name_symbol(request->view->profile, symbol, request->keep_mangled);
}

static struct error *decoder_open(struct decoder *decoder, struct build_files *files)
{
	if (!files)
		return error_new("a trace does not keep the code of the kernel or of a JIT");
	decoder->binary = build_files_binary(files);
	if (!decoder->binary)
		return error_new("the recorded build is not on this machine; give --symfs DIR");
	TRY(disassembler_create(decoder->binary->header.e_machine, &decoder->disassembler));
	decoder->targets = targets_create(files);
	return NULL;
}

static uint32_t name_target(const struct decoder *decoder, uint64_t address)
{
	struct profile *profile = decoder->annotation->profile;
	uint64_t within;
	const char *symbol = targets_find(decoder->targets, address, &within);

	if (!symbol)
		return 0;
	uint32_t name = code_name(decoder->request, symbol);

	if (!within)
		return name;
	return profile_add_text(profile, "%s+0x%" PRIx64, profile_text(profile, name), within);
}

static size_t distance_to_next_start(const struct part *part, size_t at, size_t limit)
{
	size_t distance = 1;

	while (distance < limit && at + distance < part->size && !part->starts[at + distance])
		distance++;
	return distance;
}

static struct instruction *add_row(struct decoder *decoder, const struct part *part, size_t at)
{
	return vector_push(
		&decoder->annotation->instructions,
		(struct instruction){ .address = part->address + at, .offset = part->offset + at });
}

static void add_bytes(struct decoder *decoder, const struct part *part, size_t at, size_t size)
{
	for (size_t end = at + size; at < end; at += BYTES_PER_ROW) {
		struct bytes bytes = { part->code + at, MIN(end - at, BYTES_PER_ROW) };
		AUTO(free) char *hex = bytes_to_hex(bytes);

		add_row(decoder, part, at)->text =
			profile_add_text(decoder->annotation->profile, "(bytes) %s", hex);
	}
}

// Decoding from the middle of an instruction gives plausible nonsense. So after bytes of unknown
// length it resumes only where a sample or a jump shows that an instruction starts.
static size_t add_instruction(struct decoder *decoder, struct part *part, size_t at)
{
	struct decoded decoded =
		disassemble(decoder->disassembler,
			    (struct bytes){ part->code + at, part->size - at }, part->address + at);
	size_t size = distance_to_next_start(part, at, decoded.size ?: SIZE_MAX);

	if (!*decoded.text || size != decoded.size) {
		add_bytes(decoder, part, at, size);
		return size;
	}

	struct instruction *instruction = add_row(decoder, part, at);
	const char *via_slot = targets_find_slot(decoder->targets, decoded.slot);

	instruction->text = strings_add(&decoder->annotation->profile->strings, decoded.text);
	if (decoded.target && decoded.target - part->address < part->size)
		part->starts[decoded.target - part->address] = true;
	// A jump within the part needs no name, but a call to its start does.
	if (decoded.target && decoded.target - part->address - 1 >= part->size - 1)
		instruction->callee = name_target(decoder, decoded.target);
	if (decoded.slot && via_slot)
		instruction->callee = code_name(decoder->request, via_slot);
	return size;
}

static struct error *decode_part(struct decoder *decoder, const struct annotation_hit *first,
				 const struct annotation_hit *end)
{
	const struct profile_function *function =
		&decoder->annotation->profile->functions.items[first->key.function];
	struct part part = { .offset = function->key.start, .size = function->key.size };

	if (!part.size || first->key.offset < part.offset ||
	    end[-1].key.offset - part.offset >= part.size)
		return error_new(
			"no symbol or unwind entry says where the function begins and ends");
	if (part.size > decoder->room)
		return error_new("the function has more than %d MiB of code", MAX_CODE_SIZE >> 20);
	decoder->room -= part.size;

	AUTO(free) uint8_t *code = part.code = mem_zalloc(part.size);
	AUTO(free) bool *starts = part.starts = mem_array(part.size + 1, sizeof(bool));

	if (!elf_file_address_of(decoder->binary, part.offset, &part.address) ||
	    elf_file_read(decoder->binary, part.address, code, part.size) != part.size)
		return error_new("the binary does not hold the function's code");
	for (const struct annotation_hit *hit = first; hit < end; hit++)
		starts[hit->key.offset + hit->key.is_return - part.offset] = true;
	for (size_t at = 0; at < part.size;)
		at += add_instruction(decoder, &part, at);
	return NULL;
}

static struct error *decode_parts(struct decoder *decoder)
{
	const struct annotation_hit *first = decoder->annotation->hits.items;
	const struct annotation_hit *last = vector_last(&decoder->annotation->hits);

	for (const struct annotation_hit *end = first; first <= last; first = end) {
		const struct annotation *annotation = decoder->annotation;
		uint64_t start =
			annotation->profile->functions.items[first->key.function].key.start;

		if (annotation->instructions.count &&
		    vector_last(&annotation->instructions)->offset >= start)
			return error_new("the function's symbols overlap");
		while (end <= last && end->key.function == first->key.function)
			end++;
		TRY(decode_part(decoder, first, end));
	}
	return NULL;
}

static void list_sampled_addresses(struct annotation *annotation)
{
	annotation->instructions.count = 0;
	vector_each (hit, &annotation->hits) {
		struct instruction row = { .address = hit->key.offset, .offset = hit->key.offset };

		profile_elf_address(annotation->profile, annotation->object, row.offset,
				    &row.address);
		if (hit == annotation->hits.items || hit[-1].key.offset != row.offset)
			vector_push(&annotation->instructions, row);
	}
}

static int compare_hits(const void *left, const void *right)
{
	const struct annotation_hit *a = left, *b = right;

	return COMPARE(a->key.offset, b->key.offset);
}

void code_add(struct annotation *annotation, struct build_files *files,
	      const struct annotation_request *request)
{
	SCOPED(decoder_deinit)
	struct decoder decoder = { .annotation = annotation,
				   .request = request,
				   .room = MAX_CODE_SIZE };

	vector_sort(&annotation->hits, compare_hits); // Nothing is looked up in it from here on.

	AUTO(error_free)
	struct error *err = decoder_open(&decoder, files) ?: decode_parts(&decoder);

	if (err) {
		note(request->search.diagnostics, NOTE_WARNING,
		     "showing addresses without code: %s", err->message);
		list_sampled_addresses(annotation);
	}
	vector_each (hit, &annotation->hits) {
		size_t count =
			vector_count_up_to(&annotation->instructions, offset, hit->key.offset);

		weight_add(&annotation->instructions.items[count - 1].weight, hit->weight);
	}
}
