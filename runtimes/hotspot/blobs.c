// The code cache is a few heaps of equal segments. A block of segments holds one blob. Each heap
// has a map with a byte for each segment, which says how many segments to go back to get nearer to
// the start of the block.
#include "runtimes/hotspot/blobs.h"

#include <sys/param.h>

enum {
	MAX_HEAPS = 8,
	MAX_HOPS = 4096,
	FREE_SEGMENT = 0xff,
	MAX_BYTES = 128 << 20,
	MAX_FRAME_WORDS = 1 << 17,
	WINDOW_SIZE = 4096,
};

static void blob_destroy(struct blob *blob)
{
	if (!blob)
		return;
	vector_free(&blob->nmethod.pc_descs);
	vector_free(&blob->nmethod.scopes);
	vector_free(&blob->nmethod.metadata);
	intern_free(&blob->nmethod.sites);
	vector_free(&blob->nmethod.frames);
	vector_free(&blob->copy);
	free(blob);
}

DEFINE_AUTO(struct blob *, blob_destroy);

void blobs_deinit(struct blobs *blobs)
{
	vector_each (entry, &blobs->by_start)
		blob_destroy(entry->blob);
	vector_free(&blobs->by_start);
	vector_free(&blobs->header);
	blobs->bytes = 0;
}

void blobs_trim(struct blobs *blobs)
{
	if (blobs->bytes > MAX_BYTES)
		blobs_deinit(blobs);
}

static uint64_t find_start_in_heap(const struct jvm *jvm, uint64_t heap, uint64_t address)
{
	const struct layout *layout = &jvm->layout;
	uint64_t low = jvm_word(jvm, heap + layout->heap.memory + layout->heap.low);

	if (address < low ||
	    address >= jvm_word(jvm, heap + layout->heap.memory + layout->heap.high))
		return 0;
	uint64_t map = jvm_word(jvm, heap + layout->heap.segment_map + layout->heap.low);
	unsigned shift = jvm_integer(jvm, heap + layout->heap.log2_segment_size, 4) % 32;
	uint64_t segment = (address - low) >> shift;

	for (int i = 0; i < MAX_HOPS; i++) {
		uint64_t hop = jvm_integer(jvm, map + segment, 1), block = low + (segment << shift);

		if (hop == FREE_SEGMENT || hop > segment)
			break;
		if (!hop)
			return jvm_integer(jvm, block + layout->heap.is_used, 1)
				       ? block + layout->size_of.heap_block
				       : 0;
		segment -= hop;
	}
	return 0;
}

// 0 if no blob holds the address.
static uint64_t find_start(const struct jvm *jvm, uint64_t address)
{
	uint64_t heaps = jvm_word(jvm, jvm->layout.address_of.code_heaps), start = 0;
	uint64_t count = jvm_integer(jvm, heaps + jvm->layout.array.length, 4);
	uint64_t items = jvm_word(jvm, heaps + jvm->layout.array.data);

	for (uint64_t i = 0; i < MIN(count, MAX_HEAPS) && !start; i++)
		start = find_start_in_heap(jvm, jvm_word(jvm, items + 8 * i), address);
	return start;
}

static struct blob_identity identity_of(const struct layout *layout, const byte_buffer *header,
					bool is_nmethod)
{
	return (struct blob_identity){
		.name = member_of(header, layout->blob.name, 8),
		.size = member_of(header, layout->blob.size, 4),
		.method = is_nmethod ? member_of(header, layout->nmethod.method, 8) : 0,
		.compile_id = is_nmethod ? member_of(header, layout->nmethod.compile_id, 4) : 0,
	};
}

static uint64_t address_by_offset(const struct blob *blob, const byte_buffer *header,
				  uint64_t member)
{
	return blob->start + member_of(header, member, 4);
}

// For the members that were addresses at first, and later became offsets.
static uint64_t address_in(const struct jvm *jvm, const struct blob *blob,
			   const byte_buffer *header, uint64_t member)
{
	return jvm->library.version >= IMMUTABLE_DATA_SINCE
		       ? address_by_offset(blob, header, member)
		       : member_of(header, member, 8);
}

struct span {
	uint64_t start, end;
};

struct debug_spans {
	struct span metadata, scopes, pc_descs;
};

static struct debug_spans find_debug_spans(const struct jvm *jvm, const struct blob *blob)
{
	const struct layout *layout = &jvm->layout;
	const byte_buffer *header = &blob->copy;

	if (jvm->library.version < IMMUTABLE_DATA_SINCE) {
		uint64_t scopes = member_of(header, layout->nmethod.scopes, 8);
		uint64_t pc_descs = address_by_offset(blob, header, layout->nmethod.pc_descs);

		return (struct debug_spans){
			{ address_by_offset(blob, header, layout->nmethod.metadata), scopes },
			{ scopes, pc_descs },
			{ pc_descs, address_by_offset(blob, header, layout->nmethod.dependencies) },
		};
	}
	uint64_t data = member_of(header, layout->nmethod.immutable_data, 8);
	uint64_t scopes = data + member_of(header, layout->nmethod.scopes, 4);
	struct span metadata = { blob->code_end + member_of(header, layout->nmethod.metadata, 2),
				 blob->end };

	if (jvm->library.version >= MUTABLE_DATA_SINCE) {
		uint64_t start = member_of(header, layout->blob.mutable_data, 8);

		metadata =
			(struct span){ start + member_of(header, layout->blob.relocation_size, 4),
				       start + member_of(header, layout->blob.mutable_size, 4) };
	}
	return (struct debug_spans){
		metadata,
		{ scopes, data + member_of(header, layout->nmethod.immutable_size, 4) },
		{ data + member_of(header, layout->nmethod.pc_descs, 4), scopes },
	};
}

static bool copy_span(const struct jvm *jvm, struct span span, byte_buffer *out)
{
	return jvm_copy(jvm, span.start, span.end - span.start, out);
}

static bool read_nmethod(const struct jvm *jvm, struct blob *blob)
{
	const struct layout *layout = &jvm->layout;
	const byte_buffer *header = &blob->copy;
	struct nmethod *nmethod = &blob->nmethod;
	SCOPED(vector_free) byte_buffer descs = { 0 };

	if (!copy_span(jvm, (struct span){ blob->start, blob->code_end }, &blob->copy))
		return false;
	*nmethod = (struct nmethod){
		.method = blob->identity.method,
		.osr_entry = member_of(header, layout->nmethod.osr_entry, 8),
		.stubs = address_by_offset(blob, header, layout->nmethod.stubs),
		.deopt_handlers = { address_in(jvm, blob, header, layout->nmethod.deopt_handler),
				    address_in(jvm, blob, header,
					       layout->nmethod.method_handle_deopt_handler) },
		.original_pc = member_of(header, layout->nmethod.original_pc, 4),
	};
	struct debug_spans spans = find_debug_spans(jvm, blob);

	if (!copy_span(jvm, spans.metadata, &nmethod->metadata) ||
	    !copy_span(jvm, spans.scopes, &nmethod->scopes) ||
	    !copy_span(jvm, spans.pc_descs, &descs))
		return false;
	for (size_t at = 0; at < descs.count; at += layout->size_of.pc_desc) {
		struct pc_desc desc = { member_of(&descs, at + layout->pc_desc.pc, 4),
					member_of(&descs, at + layout->pc_desc.scope, 4) };

		if (desc.scope) // The first and the last only mark the ends.
			vector_push(&nmethod->pc_descs, desc);
	}
	return true;
}

static bool is_still_there(struct blobs *blobs, const struct jvm *jvm, const struct blob *blob)
{
	jvm_copy(jvm, blob->start, jvm->layout.size_of.nmethod, &blobs->header);

	struct blob_identity now = identity_of(&jvm->layout, &blobs->header, blob->is_nmethod);

	return memcmp(&now, &blob->identity, sizeof(now)) == 0;
}

static struct blob *read_blob(struct blobs *blobs, const struct jvm *jvm, uint64_t start)
{
	const struct layout *layout = &jvm->layout;
	const byte_buffer *header = &blobs->header;
	AUTO(blob_destroy) struct blob *blob = mem_zalloc(sizeof(*blob));

	if (!start || !jvm_copy(jvm, start, layout->size_of.nmethod, &blobs->header))
		return NULL;
	int64_t frame_words = (int32_t)member_of(header, layout->blob.frame_size, 4);
	int64_t complete = (int16_t)member_of(header, layout->blob.frame_complete, 2);

	jvm_text(jvm, member_of(header, layout->blob.name, 8), blob->name, sizeof(blob->name));
	blob->is_nmethod =
		strcmp(blob->name, "nmethod") == 0 || strcmp(blob->name, "native nmethod") == 0;
	blob->identity = identity_of(layout, header, blob->is_nmethod);
	blob->start = blob->copy_start = start;
	blob->end = start + blob->identity.size;
	blob->code_start = address_in(jvm, blob, header, layout->blob.code);
	blob->code_end = address_by_offset(blob, header, layout->blob.data);
	blob->frame_complete = complete < 0 ? 0 : blob->code_start + complete;
	blob->frame_size = frame_words < 2 || frame_words > MAX_FRAME_WORDS ? 0 : 8 * frame_words;
	if (blob->code_start <= start || blob->code_end < blob->code_start ||
	    blob->code_end > blob->end)
		return NULL;
	if (blob->is_nmethod && (!read_nmethod(jvm, blob) || !is_still_there(blobs, jvm, blob)))
		return NULL;
	return TAKE(blob);
}

static size_t bytes_of(const struct blob *blob)
{
	const struct nmethod *nmethod = &blob->nmethod;

	return sizeof(*blob) + MAX(blob->copy.count, WINDOW_SIZE) + nmethod->scopes.count +
	       nmethod->metadata.count + nmethod->pc_descs.count * sizeof(struct pc_desc);
}

// Puts it in place of those that it overlaps.
static void insert(struct blobs *blobs, struct blob *blob)
{
	size_t end = vector_count_up_to(&blobs->by_start, start, blob->end - 1), first = end;
	size_t after = blobs->by_start.count - end;

	vector_reserve(&blobs->by_start, blobs->by_start.count + 1);

	struct blob_entry *entries = blobs->by_start.items;

	for (; first && entries[first - 1].blob->end > blob->start; first--) {
		blobs->bytes -= entries[first - 1].blob->bytes;
		blob_destroy(entries[first - 1].blob);
	}
	memmove(entries + first + 1, entries + end, after * sizeof(*entries));
	entries[first] = (struct blob_entry){ blob->start, blob };
	blobs->by_start.count = first + 1 + after;
	blob->bytes = bytes_of(blob);
	blobs->bytes += blob->bytes;
}

static bool holds(const struct blob *blob, uint64_t address)
{
	return blob && address >= blob->code_start && address < blob->code_end;
}

static bool was_there(struct blobs *blobs, const struct jvm *jvm, struct blob *blob, uint64_t time)
{
	if (time <= blob->seen_at)
		return true;
	if (!is_still_there(blobs, jvm, blob)) {
		bool has_jvm_gone = !blobs->header.count;

		return has_jvm_gone &&
		       (!blob->is_nmethod || blob->ran_at >= jvm->unloading.code_kept_since);
	}
	blob->seen_at = jvm->unloading.polled_at;
	return true;
}

struct blob *blobs_find(struct blobs *blobs, struct jvm *jvm, uint64_t address, uint64_t time)
{
	size_t count = vector_count_up_to(&blobs->by_start, start, address);
	struct blob *blob = count ? blobs->by_start.items[count - 1].blob : NULL;

	if (!holds(blob, address) || !was_there(blobs, jvm, blob, time)) {
		if (!(blob = read_blob(blobs, jvm, find_start(jvm, address))))
			return NULL;
		blob->seen_at = jvm->unloading.polled_at;
		unloading_poll(jvm);
		blob->is_sure_since = blob->is_nmethod ? jvm->unloading.code_kept_since : 0;
		insert(blobs, blob);
	}
	blob->ran_at = time;
	return holds(blob, address) ? blob : NULL;
}

void blob_copy_around(const struct jvm *jvm, struct blob *blob, uint64_t address)
{
	uint64_t start = address - MIN(address - blob->code_start, WINDOW_SIZE / 4);
	uint8_t code[WINDOW_SIZE];
	size_t size = MIN(sizeof(code), blob->code_end - start);

	if (!runtime_read(jvm->memory, start, code, size))
		return;
	blob->copy_start = start;
	blob->copy.count = 0;
	buffer_append(&blob->copy, code, size);
}

bool blob_has_call_before(const struct jvm *jvm, const struct blob *blob, uint64_t address)
{
	uint8_t call[MAX_CALL_SIZE];

	if (blob->is_nmethod)
		return jvm->arch->ends_with_call(
			(struct bytes){ blob->copy.items, address - blob->start });
	// If the JVM has exited, its code cannot be read, and a call is assumed.
	return !runtime_read(jvm->memory, address - sizeof(call), call, sizeof(call)) ||
	       jvm->arch->ends_with_call((struct bytes){ call, sizeof(call) });
}
