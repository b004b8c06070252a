// report/export/pprof_stream.h: writes the fields of profile.proto's outermost message, in any
// order, and keeps its table of strings.
#pragma once

#include "base/strings.h"
#include "report/export/protobuf.h"

// The field numbers of profile.proto.
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING,
	PROFILE_TIME = 9,
	PROFILE_DURATION,
	PROFILE_PERIOD_TYPE,
	PROFILE_PERIOD,
	PROFILE_COMMENT,
	PROFILE_DEFAULT_TYPE,

	TYPE_NAME = 1,
	TYPE_UNIT,

	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES,
	SAMPLE_LABEL,

	LABEL_KEY = 1,
	LABEL_TEXT,
	LABEL_NUMBER,

	MAPPING_ID = 1,
	MAPPING_START,
	MAPPING_LIMIT,
	MAPPING_OFFSET,
	MAPPING_FILE,
	MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS,
	MAPPING_HAS_FILES,
	MAPPING_HAS_LINES,
	MAPPING_HAS_INLINED,

	LOCATION_ID = 1,
	LOCATION_MAPPING,
	LOCATION_ADDRESS,
	LOCATION_LINE,

	LINE_FUNCTION = 1,
	LINE_NUMBER,

	FUNCTION_ID = 1,
	FUNCTION_NAME,
	FUNCTION_FILE = 4,
};

struct pprof_stream {
	struct protobuf_stream protobuf;
	struct strings strings;
	uint32_t last_string;
};

// A failure to write shows in ferror(out).
void pprof_begin(struct pprof_stream *stream, FILE *out);
void pprof_end(struct pprof_stream *stream);

uint32_t pprof_string(struct pprof_stream *stream, const char *text); // Returns its index.
void pprof_number(struct pprof_stream *stream, unsigned field, uint64_t value);
void pprof_message(struct pprof_stream *stream, unsigned field,
		   byte_buffer *message); // Empties it.
void pprof_value_type(struct pprof_stream *stream, unsigned field, const char *name,
		      const char *unit);
// Appends to a sample. `field` is LABEL_TEXT or LABEL_NUMBER.
void pprof_label(struct pprof_stream *stream, const char *key, unsigned field, uint64_t value,
		 byte_buffer *sample);
