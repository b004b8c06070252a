// runtimes/hotspot/layout.h: where the members of HotSpot's structures lie. The JVM publishes that
// for debuggers, in tables called VMStructs. The names here follow HotSpot's.
#pragma once

#include "base/error.h"

// Offsets of members, addresses of static members, and in `size_of` the sizes of types.
struct layout {
	struct {
		uint64_t heap_block, nmethod, pc_desc, const_method, constant_pool, codelet, flag;
	} size_of;
	struct {
		uint64_t code_heaps, code_low, code_high, interpreter, call_stub_return;
		uint64_t flags, flag_count, java_heap, counters, counters_end;
	} address_of;
	struct {
		uint64_t length, data;
	} array;
	struct {
		uint64_t memory, segment_map, log2_segment_size, low, high, is_used;
	} heap;
	struct {
		uint64_t name, size, frame_size, frame_complete, code, data;
		uint64_t mutable_data, mutable_size, relocation_size;
	} blob;
	struct {
		uint64_t method, compile_id, osr_entry, stubs, original_pc;
		uint64_t deopt_handler, method_handle_deopt_handler;
		uint64_t metadata, pc_descs, scopes, dependencies, immutable_data, immutable_size;
	} nmethod;
	struct {
		uint64_t pc, scope;
	} pc_desc;
	struct {
		uint64_t const_method, pool, size, flags, code_size, name, signature;
	} method;
	struct {
		uint64_t holder, length, source_file, class_name, class_source_file;
	} pool;
	struct {
		uint64_t length, body;
	} symbol;
	struct {
		uint64_t buffer, end, size, description;
	} codelets;
	struct {
		uint64_t name, address;
	} flag;
	uint64_t total_collections;
};

// The first versions in which something is laid out in a new way.
enum {
	SOURCE_FILE_IN_POOL_SINCE = 15,
	NO_ZERO_BYTES_SINCE = 20, // In compressed numbers.
	IMMUTABLE_DATA_SINCE = 23, // Scopes are apart from the code, and addresses are offsets.
	MUTABLE_DATA_SINCE = 25, // So is the table of methods.
};

struct jvm;

// Sets the JVM's layout and flags, once it has started. Fails if the tables lack something.
MUST_USE struct error *layout_read(struct jvm *jvm);
