#include "runtimes/hotspot/layout.h"

#include <sys/param.h>

#include "runtimes/hotspot/jvm.h"

enum {
	MAX_ENTRIES = 8192, // A table has about a thousand.
	MAX_NAME = 64,
	MAX_OFFSET = 4096,
};

#define MISSING UINT64_MAX

enum wanted_kind {
	OFFSET,
	ADDRESS,
	SIZE,
};

// Several rows may fill one slot, since members are renamed and moved.
struct wanted {
	size_t slot;
	enum wanted_kind kind;
	const char *type, *field;
	unsigned since, before; // The versions that need it; 0 for no limit.
};

#define AT(member) offsetof(struct layout, member)

static const struct wanted wanted[] = {
	{ AT(size_of.heap_block), SIZE, "HeapBlock", .field = "" },
	{ AT(size_of.nmethod), SIZE, "nmethod", .field = "" },
	{ AT(size_of.pc_desc), SIZE, "PcDesc", .field = "" },
	{ AT(size_of.const_method), SIZE, "ConstMethod", .field = "" },
	{ AT(size_of.constant_pool), SIZE, "ConstantPool", .field = "" },
	{ AT(size_of.codelet), SIZE, "InterpreterCodelet", .field = "" },
	{ AT(size_of.flag), SIZE, "JVMFlag", .field = "" },

	{ AT(address_of.code_heaps), ADDRESS, "CodeCache", .field = "_heaps" },
	{ AT(address_of.code_low), ADDRESS, "CodeCache", .field = "_low_bound" },
	{ AT(address_of.code_high), ADDRESS, "CodeCache", .field = "_high_bound" },
	{ AT(address_of.interpreter), ADDRESS, "AbstractInterpreter", .field = "_code" },
	{ AT(address_of.call_stub_return), ADDRESS, "StubRoutines",
	  .field = "_call_stub_return_address" },
	{ AT(address_of.flags), ADDRESS, "JVMFlag", .field = "flags" },
	{ AT(address_of.flag_count), ADDRESS, "JVMFlag", .field = "numFlags" },
	{ AT(address_of.java_heap), ADDRESS, "Universe", .field = "_collectedHeap" },
	{ AT(address_of.counters), ADDRESS, "PerfMemory", .field = "_start" },
	{ AT(address_of.counters_end), ADDRESS, "PerfMemory", .field = "_top" },

	{ AT(array.length), OFFSET, "GrowableArrayBase", .field = "_len" },
	{ AT(array.length), OFFSET, "GenericGrowableArray", .field = "_len" },
	{ AT(array.data), OFFSET, "GrowableArray<int>", .field = "_data" },

	{ AT(heap.memory), OFFSET, "CodeHeap", .field = "_memory" },
	{ AT(heap.segment_map), OFFSET, "CodeHeap", .field = "_segmap" },
	{ AT(heap.log2_segment_size), OFFSET, "CodeHeap", .field = "_log2_segment_size" },
	{ AT(heap.low), OFFSET, "VirtualSpace", .field = "_low" },
	{ AT(heap.high), OFFSET, "VirtualSpace", .field = "_high" },
	{ AT(heap.is_used), OFFSET, "HeapBlock::Header", .field = "_used" },

	{ AT(blob.name), OFFSET, "CodeBlob", .field = "_name" },
	{ AT(blob.size), OFFSET, "CodeBlob", .field = "_size" },
	{ AT(blob.frame_size), OFFSET, "CodeBlob", .field = "_frame_size" },
	{ AT(blob.frame_complete), OFFSET, "CodeBlob", .field = "_frame_complete_offset" },
	{ AT(blob.code), OFFSET, "CodeBlob", .field = "_code_begin" },
	{ AT(blob.code), OFFSET, "CodeBlob", .field = "_code_offset" },
	{ AT(blob.data), OFFSET, "CodeBlob", .field = "_data_offset" },
	{ AT(blob.mutable_data), OFFSET, "CodeBlob", "_mutable_data", .since = MUTABLE_DATA_SINCE },
	{ AT(blob.mutable_size), OFFSET, "CodeBlob", "_mutable_data_size",
	  .since = MUTABLE_DATA_SINCE },
	{ AT(blob.relocation_size), OFFSET, "CodeBlob", "_relocation_size",
	  .since = MUTABLE_DATA_SINCE },

	{ AT(nmethod.method), OFFSET, "nmethod", .field = "_method" },
	{ AT(nmethod.method), OFFSET, "CompiledMethod", .field = "_method" },
	{ AT(nmethod.compile_id), OFFSET, "nmethod", .field = "_compile_id" },
	{ AT(nmethod.osr_entry), OFFSET, "nmethod", .field = "_osr_entry_point" },
	{ AT(nmethod.stubs), OFFSET, "nmethod", .field = "_stub_offset" },
	{ AT(nmethod.original_pc), OFFSET, "nmethod", .field = "_orig_pc_offset" },
	{ AT(nmethod.deopt_handler), OFFSET, "nmethod", .field = "_deopt_handler_offset" },
	{ AT(nmethod.deopt_handler), OFFSET, "CompiledMethod", .field = "_deopt_handler_begin" },
	{ AT(nmethod.method_handle_deopt_handler), OFFSET, "nmethod",
	  .field = "_deopt_mh_handler_offset" },
	{ AT(nmethod.method_handle_deopt_handler), OFFSET, "CompiledMethod",
	  .field = "_deopt_mh_handler_begin" },
	{ AT(nmethod.metadata), OFFSET, "nmethod", "_metadata_offset",
	  .before = MUTABLE_DATA_SINCE },
	{ AT(nmethod.pc_descs), OFFSET, "nmethod", .field = "_scopes_pcs_offset" },
	{ AT(nmethod.scopes), OFFSET, "nmethod", .field = "_scopes_data_offset" },
	{ AT(nmethod.scopes), OFFSET, "CompiledMethod", .field = "_scopes_data_begin" },
	{ AT(nmethod.dependencies), OFFSET, "nmethod", "_dependencies_offset",
	  .before = IMMUTABLE_DATA_SINCE },
	{ AT(nmethod.immutable_data), OFFSET, "nmethod", "_immutable_data",
	  .since = IMMUTABLE_DATA_SINCE },
	{ AT(nmethod.immutable_size), OFFSET, "nmethod", "_immutable_data_size",
	  .since = IMMUTABLE_DATA_SINCE },
	{ AT(pc_desc.pc), OFFSET, "PcDesc", .field = "_pc_offset" },
	{ AT(pc_desc.scope), OFFSET, "PcDesc", .field = "_scope_decode_offset" },

	{ AT(method.const_method), OFFSET, "Method", .field = "_constMethod" },
	{ AT(method.pool), OFFSET, "ConstMethod", .field = "_constants" },
	{ AT(method.size), OFFSET, "ConstMethod", .field = "_constMethod_size" },
	{ AT(method.flags), OFFSET, "ConstMethod", .field = "_flags._flags" },
	{ AT(method.flags), OFFSET, "ConstMethod", .field = "_flags" },
	{ AT(method.code_size), OFFSET, "ConstMethod", .field = "_code_size" },
	{ AT(method.name), OFFSET, "ConstMethod", .field = "_name_index" },
	{ AT(method.signature), OFFSET, "ConstMethod", .field = "_signature_index" },
	{ AT(pool.holder), OFFSET, "ConstantPool", .field = "_pool_holder" },
	{ AT(pool.length), OFFSET, "ConstantPool", .field = "_length" },
	{ AT(pool.source_file), OFFSET, "ConstantPool", "_source_file_name_index",
	  .since = SOURCE_FILE_IN_POOL_SINCE },
	{ AT(pool.class_source_file), OFFSET, "InstanceKlass", "_source_file_name_index",
	  .before = SOURCE_FILE_IN_POOL_SINCE },
	{ AT(pool.class_name), OFFSET, "Klass", .field = "_name" },
	{ AT(symbol.length), OFFSET, "Symbol", .field = "_length" },
	{ AT(symbol.body), OFFSET, "Symbol", .field = "_body" },

	{ AT(codelets.buffer), OFFSET, "StubQueue", .field = "_stub_buffer" },
	{ AT(codelets.end), OFFSET, "StubQueue", .field = "_queue_end" },
	{ AT(codelets.size), OFFSET, "InterpreterCodelet", .field = "_size" },
	{ AT(codelets.description), OFFSET, "InterpreterCodelet", .field = "_description" },
	{ AT(flag.name), OFFSET, "JVMFlag", .field = "_name" },
	{ AT(flag.address), OFFSET, "JVMFlag", .field = "_addr" },
	{ AT(total_collections), OFFSET, "CollectedHeap", .field = "_total_collections" },
};

static uint64_t *slot_of(struct jvm *jvm, const struct wanted *row)
{
	return (uint64_t *)((char *)&jvm->layout + row->slot);
}

static uint64_t variable(const struct jvm *jvm, enum jvm_variable which)
{
	return jvm_word(jvm, jvm->library.variables[which]);
}

// Where the members of a table's entries lie. A type's entry has no field.
struct table {
	uint64_t start, stride, type, field;
	uint64_t values[SIZE + 1]; // By enum wanted_kind.
};

static void read_table(struct jvm *jvm, struct table table)
{
	SCOPED(vector_free) byte_buffer entry = { 0 };
	char type[MAX_NAME], field[MAX_NAME];

	for (size_t i = 0; i < MAX_ENTRIES && table.stride <= MAX_OFFSET; i++) {
		jvm_copy(jvm, table.start + i * table.stride, table.stride, &entry);
		jvm_text(jvm, member_of(&entry, table.type, 8), type, sizeof(type));
		jvm_text(jvm, member_of(&entry, table.field, 8), field, sizeof(field));
		if (!*type)
			return;
		for (const struct wanted *row = wanted; row < wanted + ARRAY_SIZE(wanted); row++) {
			if (strcmp(row->type, type) == 0 && strcmp(row->field, field) == 0)
				*slot_of(jvm, row) = member_of(&entry, table.values[row->kind], 8);
		}
	}
}

static void read_flags(struct jvm *jvm)
{
	const struct layout *layout = &jvm->layout;
	uint64_t count = MIN(jvm_word(jvm, layout->address_of.flag_count), MAX_ENTRIES);
	SCOPED(vector_free) byte_buffer flags = { 0 };
	char name[MAX_NAME];

	jvm_copy(jvm, jvm_word(jvm, layout->address_of.flags), count * layout->size_of.flag,
		 &flags);
	for (size_t at = 0; at < flags.count; at += layout->size_of.flag) {
		uint64_t value = member_of(&flags, at + layout->flag.address, 8);

		jvm_text(jvm, member_of(&flags, at + layout->flag.name, 8), name, sizeof(name));
		if (strcmp(name, "DebugNonSafepoints") == 0)
			jvm->has_dense_scopes = jvm_integer(jvm, value, 1);
		if (strcmp(name, "PreserveFramePointer") == 0)
			jvm->keeps_frame_pointers = jvm_integer(jvm, value, 1);
		if (strcmp(name, "DumpPerfMapAtExit") == 0)
			jvm->has_perf_map = jvm_integer(jvm, value, 1);
	}
}

static bool is_usable(const struct wanted *row, uint64_t value)
{
	if (row->kind == ADDRESS)
		return value && value != MISSING;
	return value <= MAX_OFFSET && (value || row->kind == OFFSET);
}

struct error *layout_read(struct jvm *jvm)
{
	unsigned version = jvm->library.version;

	memset(&jvm->layout, 0xff, sizeof(jvm->layout));
	read_table(jvm, (struct table){ variable(jvm, VAR_FIELDS),
					variable(jvm, VAR_FIELD_STRIDE),
					variable(jvm, VAR_FIELD_TYPE),
					variable(jvm, VAR_FIELD_NAME),
					{ [OFFSET] = variable(jvm, VAR_FIELD_OFFSET),
					  [ADDRESS] = variable(jvm, VAR_FIELD_ADDRESS) } });
	read_table(jvm, (struct table){ variable(jvm, VAR_TYPES),
					variable(jvm, VAR_TYPE_STRIDE),
					variable(jvm, VAR_TYPE_NAME),
					MISSING,
					{ [SIZE] = variable(jvm, VAR_TYPE_SIZE) } });
	for (const struct wanted *row = wanted; row < wanted + ARRAY_SIZE(wanted); row++) {
		bool is_needed = version >= row->since && (!row->before || version < row->before);

		if (is_needed && !is_usable(row, *slot_of(jvm, row)))
			return error_new("this build of Java %u does not describe its %s%s%s",
					 version, row->type, *row->field ? "::" : "", row->field);
	}
	read_flags(jvm);
	return NULL;
}
