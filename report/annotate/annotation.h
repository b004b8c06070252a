// report/annotate/annotation.h: one function's instructions and source lines, with their samples.
// Texts are ids in the profile's strings, and 0 where they are not known.
#pragma once

#include "profile/view.h"
#include "symbolize/build_files.h"

struct code_line {
	struct {
		uint32_t file, number;
		uint32_t inlined; // The innermost function, unless that is the annotated one.
	} key;
	uint32_t text;
	struct weight weight;
};

// Of the branch records.
struct branch_totals {
	uint64_t taken, mispredicted;
	uint64_t runs_ended, runs_passed; // The straight runs of code that reached the instruction.
};

struct instruction {
	uint64_t address; // As objdump shows it.
	uint64_t offset; // In the object.
	uint32_t text, callee;
	uint32_t line; // In the annotation, or NO_ID.
	struct weight weight;
	struct branch_totals branches;
};

// A sampled instruction.
struct annotation_hit {
	struct {
		uint64_t offset;
		uint32_t function, is_return; // If so, the offset is the last byte of the call.
	} key;
	struct weight weight;
};

struct annotation {
	struct profile *profile;
	uint32_t event, object, label, object_name;
	struct weight weight, event_total;
	bool has_skid, has_branches;
	bool is_script; // It has no instructions, and its lines are in order.
	INTERN(struct annotation_hit) hits;
	VECTOR(struct instruction) instructions; // By address. Without code, only the sampled ones.
	INTERN(struct code_line) lines;
};

struct annotation_request {
	const struct view *view;
	uint32_t event;
	const struct frame *frame; // NULL takes the hottest of those that the filters pick.
	bool keep_mangled;
	struct build_search search; // Its diagnostics also receive what is missing or doubtful.
};

// For an inlined function, it annotates the real one that holds most of its samples.
// `out` must be all zeros, and needs annotation_deinit even after a failure.
MUST_USE struct error *annotation_build(const struct annotation_request *request,
					struct annotation *out);
void annotation_deinit(struct annotation *annotation);
